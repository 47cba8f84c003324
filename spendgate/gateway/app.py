from starlette.applications import Starlette

gateway = Starlette()
