"""usage: qanet COMMAND [--flag=value ...]

  train      train a reader into a run folder
  prepare    tokenise training data into a folder, for `train --prepared` on another machine
  teach      make lessons from a larger reader, for `train --lessons`
  predict    answer every question of a file
  evaluate   score predictions as the official SQuAD scripts do
  ask        answer questions from files, folders or a text
  ensemble   combine runs into one
  report     compare predictions on an HTML page
  compress   make a run smaller and faster
  export     write a model as a SavedModel or an ONNX file

`qanet COMMAND --help` lists a command's flags."""

import importlib
import sys

from qanet_tf.config.command import run_command

COMMANDS = ("train", "prepare", "teach", "predict", "evaluate", "ask", "ensemble", "report", "compress", "export")


def main(arguments: list[str] | None = None) -> None:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("--help", "-h", "help"):
        print(__doc__)
    elif name in COMMANDS:
        command = importlib.import_module(f"qanet_tf.{name}")
        run_command(command.Flags, command.main, rest)
    else:
        sys.exit(f'error: there is no command "{name}". Choose one of {", ".join(COMMANDS)}.')


if __name__ == "__main__":
    main()
