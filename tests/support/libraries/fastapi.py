class FastAPI:
    def __init__(self):
        self.routes = {}

    def post(self, path):
        return lambda handler: self.routes.setdefault(path, handler)
