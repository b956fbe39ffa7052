from qanet_tf import Answer
from qanet_tf.reading.display import REACH, in_sentence


def shown(text, context):
    start = context.index(text)
    return in_sentence(Answer(text, start, start + len(text), 0.5, 0.1), context, styled=False)


def test_an_answer_stands_in_its_own_sentence_on_one_line():
    context = "It rained. J. Finch built\r\nthe mill. It burned.\n\nTitle\n\nAda left"
    assert shown("Finch", context) == "J. [Finch] built the mill.  (0.50)"
    assert shown("It burned.", context) == "[It burned.]  (0.50)"
    assert shown("Ada", context) == "[Ada] left  (0.50)"


def test_an_endless_sentence_is_cut_and_control_characters_are_dropped():
    line = shown("Ada", "x" * 999 + "\x1b[2J Ada " + "y" * 999)
    assert line == f"…{'x' * (REACH - 5)} [2J [Ada] {'y' * (REACH - 1)}…  (0.50)"
