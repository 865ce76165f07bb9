"""What the tests share: a stand-in for the service, a runner for whole programs, and the fixture cases."""
