"""What can stand behind the recorder."""

from compare.wire.provider import Provider
from compare.wire.standin import StandIn

__all__ = ["Provider", "StandIn"]
