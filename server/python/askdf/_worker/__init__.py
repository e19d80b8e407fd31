"""The sandboxed process that runs programs. The `runner` crate starts it and gives it its orders."""
