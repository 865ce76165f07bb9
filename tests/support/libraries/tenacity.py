import functools


def stop_after_attempt(attempts):
    return attempts


def retry(stop):
    def decorate(function):
        @functools.wraps(function)
        def attempt(*args, **kwargs):
            for _ in range(stop - 1):
                try:
                    return function(*args, **kwargs)
                except Exception:
                    continue
            return function(*args, **kwargs)

        return attempt

    return decorate
