import sys

if __name__ == "__main__":
    # As in `to_responses.__main__`, the current folder must leave the path before anything is imported.
    if not sys.flags.safe_path:
        del sys.path[0]

    from to_responses_cli.main import main

    main()
