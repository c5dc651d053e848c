"""The uses of a struct. Names at file scope differ between snippets, since any two may meet."""
from ..snippet import SNIPPETS as CATALOGUE
from . import allocation, classes, containers, exports, initialisers, lifetimes, punning

__all__ = ["CATALOGUE", "allocation", "classes", "containers", "exports", "initialisers",
           "lifetimes", "punning"]
