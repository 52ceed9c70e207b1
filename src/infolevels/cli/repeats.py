"""Refusing an option that takes one value and is given several, since only the last would count."""

from typing import Any

from typer.core import TyperCommand

from infolevels._core.errors import InputError


class RefusingRepeats(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, seen = self.make_parser(ctx).parse_args(args=list(args))
        for parameter in seen:
            takes_one = not (parameter.multiple or getattr(parameter, "is_flag", False))
            if takes_one and seen.count(parameter) > 1:
                raise InputError(f"{parameter.opts[0]} takes one value. Give it only once.")
            if parameter.secondary_opts and {*parameter.opts, *parameter.secondary_opts} <= {*args}:
                both = " and ".join([*parameter.opts, *parameter.secondary_opts])
                raise InputError(f"{both} are opposites. Give only one of them.")
        return super().parse_args(ctx, args)
