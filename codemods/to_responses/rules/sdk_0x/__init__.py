"""Code written for the SDK from before 1.0."""
