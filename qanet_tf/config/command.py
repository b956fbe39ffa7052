"""What every command shares: --help, logs on standard error, and one-line errors."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from qanet_tf.config.errors import UserError
from qanet_tf.config.flags import S, describe_flags, parse_flags
from qanet_tf.config.install import INSTALL_WHOLE, require_keras

KERAS_COMMANDS = ("train", "compress", "export")


def run_command(settings: type[S], main: Callable[[S], None], arguments: Sequence[str] | None = None) -> None:
    """Call `main` with the settings that the command line asks for. Its module's docstring is the usage text."""
    arguments = sys.argv[1:] if arguments is None else arguments
    log, handler = logging.getLogger("qanet_tf"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # absl gives the root logger a handler, which would repeat each line
    try:
        if {"--help", "--helpfull", "--helpshort", "-h"} & set(arguments):
            print(f"{main.__globals__['__doc__'].strip()}\n\n{describe_flags(settings)}", flush=True)
        else:
            if (name := Path(main.__code__.co_filename).stem) in KERAS_COMMANDS:
                require_keras(f"`qanet {name}`")
            main(parse_flags(settings, arguments))
    except BrokenPipeError:  # as `| head` causes; Python would meet it again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{Path(error.filename)}: {error.strerror}." if isinstance(error.filename, str) else str(error))
    except ModuleNotFoundError as error:  # the slim install, and one that only trains, lack several on purpose
        _fail(f"this needs the package {error.name}, which is not installed. {INSTALL_WHOLE}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        log.removeHandler(handler)
        log.propagate = True


def _fail(message: str) -> None:
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(1)
