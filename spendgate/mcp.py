from starlette.applications import Starlette

mcp = Starlette()
