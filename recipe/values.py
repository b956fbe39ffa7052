"""Random values of the kinds that forms and notes hold. Names and phrases are answers of a question file."""

import calendar
import re
import string
from collections.abc import Sequence
from random import Random

from qanet_tf.formats.examples import Example

# In a pattern, # is a digit, ! one that is not 0, ^ a capital, and {name} a value of that kind.
PATTERNS = {
    "company": (
        "{word} Ltd",
        "{word} & {word}",
        "{word} {Noun} Inc.",
        "{word} GmbH",
        "The {word} Group",
        "{word}, LLC",
    ),
    "address": ("!# {word} {road}", "!## {word} {road}, {place}", "!# {word} {road}, Apt !^, {place} !####"),
    "phone": ("(!##) !##-####", "!##-!##-####", "+!# !## ### ###", "0## #### ####", "+1 (!##) !##-#### ext. !#"),
    "email": ("{slug}@{slug}.com", "{slug}.{slug}@{slug}.org", "{slug}!#@mail.{slug}.co.uk", "{slug}-{slug}@{slug}.io"),
    "url": ("https://{slug}.org/{slug}", "www.{slug}.com", "http://{slug}-{slug}.net/{slug}?id=!##", "{slug}.io"),
    "path": ("/usr/{slug}/{slug}", "~/.{slug}/{slug}.conf", "C:\\{word}\\{slug}.txt", "{slug}_{slug}.pdf"),
    "date": (
        *("{day} {month} {year}", "{month} {day}, {year}", "{year}-0!-1#", "1#/0!/{year}", "{day}.0!.{year}"),
        *("{weekday}, {day} {month}", "{month} {year}", "{weekday}", "{month} {day}, {year} at {time}"),
    ),
    "time": ("!:{minute} am", "1#:{minute}", "!:{minute} PM", "! pm", "0!:{minute} - 1#:{minute}", "1#:{minute} UTC"),
    "duration": ("!# days", "! years", "!# minutes", "! hours !# min", "!-!# weeks", "!# months", "! business days"),
    "money": ("$!#.##", "$!,###.00", "€!##", "£!#.#0", "!##.## EUR", "USD !#,###", "$!# per month", "!,###.##"),
    "number": ("!", "!#", "!##", "!,###", "!#.#", "!####"),
    "percent": ("!#%", "!.#%", "!# %"),
    "measure": ("!#.# kg", "!## g", "!# x !# x ! cm", "!## mg", "!# GB", "!## V", "!#°C", "!.# L", "!,### sq ft"),
    "code": ("^^-####", "^^^-{year}-###", "!#######", "^#^#^^#", "^^## #### #### ##", "!#^", "^!#", "No. !###"),
    "version": ("!.#.#", "v!.!#", "!.#-rc!"),
    "state": (
        *("Yes", "No", "Paid", "Pending", "Open", "Closed", "High", "Low", "None", "N/A", "In progress", "Approved"),
        *("true", "false", "enabled", "Not required", "Out of stock", "Standard", "Blue", "Dark green", "Full-time"),
    ),
    "series": ("{thing}, {thing}", "{thing}, {thing} and {thing}", "{Noun}, {Noun}, {Noun}, {Noun}"),
    "road": ("Street", "St", "Road", "Avenue", "Lane", "Blvd"),
    "month": (*calendar.month_name[1:], *calendar.month_abbr[1:]),
    "weekday": tuple(calendar.day_name),
    "day": ("!", "1#", "2#"),
    "year": ("19##", "201#", "202#"),
    "minute": ("00", "15", "30", "45"),
}
_DRAWN = {"#": string.digits, "!": string.digits[1:], "^": string.ascii_uppercase}
# The question that an answer of each kind has, and the form of that answer.
_ANSWERS = {
    "person": ("Who ", r"[A-Z][a-z]+( [A-Z]\.)? [A-Z][a-z]+"),
    "place": ("Where |.*(what|which) (city|country|town|state)", r"[A-Z][a-z]+(,? [A-Z][a-z]+)?"),
    "word": ("", r"[A-Z][a-z]{2,9}"),
    "noun": ("What ", r"[a-z]{3,11}( [a-z]{3,11})?"),
    "thing": ("What ", r"[A-Za-z][\w-]+( [\w-]+){0,3}"),
    "phrase": ("", r"[A-Za-z][\w,'-]*( [\w,'()-]+){3,16}\w"),
}


class Values:
    def __init__(self, examples: Sequence[Example], random: Random) -> None:
        answered = [(example.question, example.answers[0]) for example in examples if example.answers]
        self.random, self.pools = random, {}
        for kind, (asks, form) in _ANSWERS.items():
            self.pools[kind] = sorted({a for q, a in answered if re.fullmatch(form, a) and re.match(asks, q)})

    def __call__(self, kind: str) -> str:
        if kind in self.pools:
            return self.random.choice(self.pools[kind])
        if kind in ("slug", "Noun"):
            return self("word").lower() if kind == "slug" else self("noun").capitalize()
        return re.sub(r"\{(\w+)\}|[#!^]", self._filled, self.random.choice(PATTERNS[kind]))

    def _filled(self, slot: re.Match[str]) -> str:
        return self(slot[1]) if slot[1] else self.random.choice(_DRAWN[slot[0]])
