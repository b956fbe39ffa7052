"""Generated notes and chats, whose writers say "I", which Wikipedia never does. The wordings are model-written."""

from qanet_tf.formats.examples import Example
from recipe.forms import example_of, marked
from recipe.values import Values

# What is said; the same after "does she"; the same after "who"; the words that ask for the value; and its kind.
STATEMENTS = (
    ("I live in {}", "live", "lives in", "Where", "place"),
    ("I work at {}", "work", "works at", "Where", "company"),
    ("I come from {}", "come from", "comes from", "Where", "place"),
    ("I keep it in {}", "keep it", "keeps it in", "Where", "path"),
    ("I use {}", "use", "uses", "What", "thing"),
    ("I'm using {}", "use", "is using", "What", "thing"),
    ("I need {}", "need", "needs", "What", "noun"),
    ("I want {}", "want", "wants", "What", "thing"),
    ("I really like {}", "like", "likes", "What", "noun"),
    ("I have {}", "have", "has", "What", "thing"),
    ("I'd recommend {}", "recommend", "recommends", "What", "thing"),
    ("You could try {}", "suggest", "suggests", "What", "thing"),
    ("I think {}", "think", "thinks", "What", "phrase"),
    ("I owe {}", "owe", "owes", "How much", "money"),
    ("I pay {}", "pay", "pays", "How much", "money"),
    ("I leave on {}", "leave", "leaves on", "When", "date"),
    ("I start at {}", "start", "starts at", "When", "time"),
    ("I'm staying for {}", "stay", "is staying for", "How long", "duration"),
    ("I report to {}", "report to", "reports to", "Who", "person"),
    ("I quit because of {}", "quit", "quit because of", "Why", "thing"),
)
_POSSESSIONS = {"name": "person", "number": "phone", "email": "email", "address": "address", "birthday": "date"}


def note(values: Values) -> Example:
    """One to four things that someone says of themselves, and a question about the first."""
    random = values.random
    owned = [(f"My {noun} is {{}}", f"What is my {noun}?", kind) for noun, kind in _POSSESSIONS.items()]
    done = {verb: (said, f"{asks} do I {verb}?", kind) for said, verb, _, asks, kind in STATEMENTS if said[0] == "I"}
    (said, question, kind), *others = random.sample([*owned, *done.values()], random.randint(1, 4))
    sentences, answer = [other.format(values(its_kind)) for other, _, its_kind in others], values(kind)
    if not others or random.random() > 0.1:
        sentences.insert(random.randint(0, len(others)), said.format(marked(answer)))
    return example_of(question, random.choice((". ", ". ", " and ", "\n")).join(sentences), answer)


def chat(values: Values, prose: list[Example]) -> Example:
    """Speakers take turns, saying things of themselves or the texts of `prose`. The question is about one turn."""
    random = values.random
    speakers = [values(random.choice(("slug", "word"))) + random.choice(("", "", "", "_", "42")) for _ in range(3)]
    statements = random.sample(STATEMENTS, random.randint(2, 4))
    turns = [[random.choice(speakers), said.format(values(kind))] for said, *_, kind in statements[1:]]
    turns += [[random.choice(speakers), example.context] for example in prose[1:]]
    (said, verb, does, asks, kind), speaker, draw = statements[0], speakers[0], random.random()
    value = values(kind)
    if draw < 0.35:
        question, answer, turn = f"{asks} does {speaker} {verb}?", value, [speaker, said.format(marked(value))]
        turns.append([speakers[1], said.format(values(kind))])
    elif draw < 0.6:
        question, answer, turn = f"Who {does} {value}?", speaker, [marked(speaker), said.format(value)]
    else:
        told, start = prose[0], prose[0].answer_start
        assert told.answers
        question, answer = told.question, told.answers[0]
        turn = [speaker, told.context[:start] + marked(told.context[start:])]
    layout, between = random.choice(("{}: {}", "{}: {}", "{}: {}", "<{}> {}")), random.choice(("\n", "\n", " "))
    lines = [layout.format(*each) for each in random.sample([turn, *turns], len(turns) + 1)]
    return example_of(question, between.join(lines), answer)
