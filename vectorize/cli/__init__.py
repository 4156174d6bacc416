"""The `c2c` command. Each subcommand is a module here that exposes `command`, imported only when it is needed."""

import gc
import importlib
from typing import Any

import click

from cloud2curve import __version__
from cloud2curve.cli.display import complain, quiet_option
from cloud2curve.errors import C2CError, OptionError

INTERRUPTED = 130  # the shells' status for Ctrl-C
_MODELS = ("tracer", "sketch", "search")


def _example_last(command: click.Command) -> click.Command:
    """A command's docstring ends with an example, which its help shows after the options."""
    text, mark, example = (command.help or "").rpartition("\b")
    if example.lstrip().startswith("Example"):
        command.help, command.epilog = text, mark + example
    return command


class LazyGroup(click.Group):
    """Commands that live in the modules `prefix + name`. Each gets --quiet."""

    def __init__(self, *args: Any, modules: tuple[str, ...], prefix: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.modules, self.prefix = modules, prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*self.modules, *self.commands]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.modules and cmd_name not in self.commands:
            module = importlib.import_module(f"{__name__}.{self.prefix}{cmd_name.replace('-', '_')}")
            self.add_command(quiet_option(_example_last(module.command)), cmd_name)
        return self.commands.get(cmd_name)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nExample:\n  {self.epilog}\n")


class Program(LazyGroup):
    """The top of the command line, where failures become one line and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except C2CError as error:
            complain(str(error))
            ctx.exit(2 if isinstance(error, OptionError) else 1)
        except KeyboardInterrupt:
            complain("interrupted")
            ctx.exit(INTERRUPTED)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as the whole process. Looking for garbage among the imports' objects is much of a short run's time."""
        gc.set_threshold(50_000)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()


@click.group(
    "c2c",
    cls=Program,
    modules=("vectorize", "fit-stroke", "generate", "interpolate", "index", "search"),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="c2c vectorize drawing.png -o drawing.svg",
)
@click.version_option(__version__, message="c2c %(version)s")
@quiet_option
def main() -> None:
    """Turn a drawing into the pen strokes that made it: few, smooth Bézier paths in SVG."""


@main.group(
    cls=LazyGroup, modules=_MODELS, prefix="train_", epilog="c2c train tracer strokes.ndjson -o tracer.safetensors"
)
def train() -> None:
    """Train a model on your own data."""


@main.group(cls=LazyGroup, modules=_MODELS, prefix="evaluate_", epilog="c2c evaluate tracer held-out.ndjson")
def evaluate() -> None:
    """Measure a model on held-out data."""
