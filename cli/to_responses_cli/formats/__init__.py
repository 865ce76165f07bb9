"""The output formats of `check`. Each module turns a `Report` into one of them."""
