"""The lines that put the guard round a user's tool, for each kind of service and framework."""

from compare.testing.recipes.frameworks import Language, choose, framework_of, language_of
from compare.testing.recipes.guard_files import write_guard
from compare.testing.recipes.lines import Recipe, Service, recipe, service_for

__all__ = [
    "Language",
    "Recipe",
    "Service",
    "choose",
    "framework_of",
    "language_of",
    "recipe",
    "service_for",
    "write_guard",
]
