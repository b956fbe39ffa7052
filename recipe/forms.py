"""Generated forms: keys and values in many layouts, with a question about one. The wordings are model-written."""

from typing import NamedTuple

from qanet_tf.formats.examples import Example
from recipe.values import Values

# For each kind of value, its keys. After a key come other ways to ask for it.
KEYS = {
    "person": "Customer>Who bought it?>Who is the client?;From>Who sent it?>Who is it from?>Who is the sender?;"
    "To>Who is it addressed to?>Who is the recipient?;Cc>Who is copied?;Name>Who is this about?>Whose is it?;"
    "Author>Who wrote it?;Owner>Who owns it?;Patient;Doctor>Who is the physician?;Manager>Who is in charge?;Contact;"
    "Assigned to>Who is working on it?>Who is the assignee?;Approved by>Who approved it?;Signed by>Who signed it?;"
    "Bill to>Who is billed?>Who is the customer?;Tenant;Passenger>Who is travelling?;Instructor>Who teaches it?;"
    "Maintainer>Who maintains it?;Reported by>Who reported it?;Host;Employee;Guest;Director>Who directed it?",
    "company": "Company;Vendor>Who is the seller?;Supplier>Who supplies it?;Employer;Bank;Publisher>Who published it?;"
    "Manufacturer>Who makes it?;Carrier>Who delivers it?;Insurer;Organization",
    "place": "City;Country;Location>Where is it?;Venue>Where is it held?;Destination>Where is it going?;Origin;"
    "Place of birth>Where were they born?;Made in>Where was it made?;Region;Office",
    "address": "Address>Where do they live?;Ship to>Where is it shipped?>What is the delivery address?;Headquarters",
    "phone": "Phone>What number do I call?>What is the telephone number?;Tel>What is the phone number?;Fax;Mobile",
    "email": "Email>What is the e-mail address?>Where do I write to?;E-mail>What is the email address?;Reply-To",
    "url": "Website>What is the URL?;Homepage;Link;Repository>Where is the source code?;Server",
    "path": "File;Path;Directory>Which folder is it in?;Attachment>What is attached?;Log file",
    "date": "Date>When was it?>When was it issued?;Due date>When is it due?>When do I have to pay?;Deadline;"
    "Date of birth>When were they born?;DOB>What is the date of birth?;Expires>When does it expire?;"
    "Start date>When does it start?;End date>When does it end?;Released>When was it released?;Sent>When was it sent?;"
    "Check-in;Check-out;Created>When was it created?;Last updated>When was it updated?;Delivery>When will it arrive?",
    "time": "Time>What time is it?;Departure>When does it leave?;Arrival>When does it arrive?;Hours>When is it open?",
    "duration": "Duration>How long does it take?;Warranty;Term>How long does it last?;Notice period;Timeout;Prep time",
    "money": "Total>How much is it in all?>How much do I pay?;Subtotal;Tax;Price>How much does it cost?;Amount;Fee;"
    "Balance due>How much is owed?;Salary>How much does it pay?;Rent;Deposit;Budget;Shipping;Cost>What is the price?",
    "number": "Quantity>How many are there?;Qty>How many were ordered?;Age>How old are they?;Pages>How many pages?;"
    "Guests>How many guests are there?;Port>Which port does it use?;Floor;Score;Capacity;Servings;Retries",
    "percent": "Discount;Interest rate;VAT;Humidity;Progress",
    "measure": "Weight>How much does it weigh?>How heavy is it?;Size>How big is it?;Dose;Dimensions;Memory;Height",
    "code": "Invoice number;Order ID>What is the order number?;Reference;Account;Serial no.>What is the serial number?;"
    "Room;Seat>Where do I sit?;Gate;Flight;Policy number;Tracking number;ID;Ticket #>What is the ticket number?;SKU",
    "version": "Version;Firmware;Build",
    "state": "Status;Priority>How urgent is it?;Type;Colour>What color is it?;Condition;Result;Plan;Mode",
    "thing": "Product>What was bought?;Item;Title>What is it called?;Department;Role>What is their job?;Model;Project;"
    "Category;Language;Licence;Payment method>How was it paid?;Diagnosis;Material>What is it made of?;Course",
    "phrase": "Subject>What is it about?;Description;Notes;Reason>Why?;Summary;Comment;Purpose>What is it for?",
    "series": "Ingredients>What is in it?;Skills;Requirements>What do I need?;Features;Allergies;Tags;Agenda",
}
QUALIFIERS = "Billing", "Shipping", "Home", "Work", "Primary", "Secondary", "Previous", "New", "Max", "Min", "Final"
_ANY_KIND = "What is the {}?", "What is the {}?", "What's the {}?", "What was the {}?", "Which {}?", "{}?"
ASKING = {
    "person": ("Who is the {}?", "Who is the {}?", "Who was the {}?", "What is the name of the {}?"),
    "company": ("Who is the {}?", "Which {} is it?"),
    "place": ("Where is the {}?", "Which {} is it in?"),
    "date": ("When is the {}?", "When was the {}?"),
    "time": ("When is the {}?", "What time is the {}?"),
    "duration": ("How long is the {}?",),
    "money": ("How much is the {}?", "How much was the {}?"),
    "series": ("What are the {}?", "List the {}.", "Which {} are there?"),
}
# How a field is written, and what comes between two.
LAYOUTS = (
    *[("{key}: {value}", "\n")] * 8,
    *(("{key}: {value}", between) for between in ("\n\n", "; ", " | ", "    ", ". ")),
    *((f"{mark} {{key}}: {{value}}", "\n") for mark in "-*•"),
    *((f"{{key}}{sign}{{value}}", "\n") for sign in (" : ", " = ", " - ", " – ", "\t", ":\t", " | ", ":\n", ":\n  ")),
    *((field, "\n") for field in ("{key:24}   {value}", "{key:.<28} {value}", "{key:20}: {value}")),
    *((field, "\n") for field in ("**{key}:** {value}", "- **{key}**: {value}", "| {key} | {value} |")),
    *((field, "\n\n") for field in ("{key}\n{value}", "## {key}\n{value}")),
    ('  "{key}": "{value}"', ",\n"),
)
TITLES = "INVOICE", "Receipt", "Order confirmation", "Details", "# Summary", "APPLICATION FORM", "Record", "[settings]"
_HERE = "\0"  # marks where the answer starts, until the text is whole


class Field(NamedTuple):
    key: str
    kind: str
    questions: list[str]


FIELDS = [
    Field(key, kind, questions)
    for kind, entries in KEYS.items()
    for key, *questions in (entry.split(">") for entry in entries.split(";"))
]


def marked(answer: str) -> str:
    return _HERE + answer


def example_of(question: str, text: str, answer: str) -> Example:
    """The answer is where the text has it `marked`. With no mark, the question has none."""
    start = text.find(_HERE)
    return Example("", question, text.replace(_HERE, ""), *(((answer,), start) if start >= 0 else ((), None)))


def form(values: Values, prose: Example) -> Example:
    """One form. Some lie beside the text of `prose`, and some of those get its question."""
    random, fields = values.random, _fields(values)
    # Of two keys such as "Phone" and "Work phone", a question about the shorter would fit both.
    clear = [a for a in fields if not any(a != b and a.key.lower() in b.key.lower() for b in fields)]
    asked, draw = random.choice(clear), random.random()
    if draw < 0.1 and len(fields) > 1:  # the form lacks the field
        fields.remove(asked)
    filled = {field.key: _value(field, values) for field in fields}
    question, answer = _question(asked, values), filled.get(asked.key, "")
    beside = prose.context if random.random() < 0.25 else ""
    if draw > 0.9:  # about the prose, whether or not it is there
        assert prose.answers and prose.answer_start is not None
        question, answer = prose.question, prose.answers[0]
        beside = (prose.context[: prose.answer_start] + marked(prose.context[prose.answer_start :])) * (draw > 0.94)
    elif answer:
        filled[asked.key] = filled[asked.key].replace(answer := answer.lstrip("\n-*• "), marked(answer))

    (layout, between), case = random.choice(LAYOUTS), random.choice((str, str, str, str.title, str.upper, str.lower))
    body = between.join(layout.format(key=case(key), value=value) for key, value in filled.items())
    title = random.choice((random.choice(TITLES), values("company"), "", ""))
    parts = [title, *random.sample([body, beside], 2)]
    return example_of(question, random.choice(("\n", "\n\n", "\n\n")).join(filter(None, parts)), answer)


def table(values: Values) -> Example:
    """Rows under a header, with a question about one cell."""
    random = values.random
    kinds = random.sample(
        ("money", "date", "person", "place", "code", "phone", "state", "percent"), random.randint(1, 3)
    )
    columns = [random.choice([field for field in FIELDS if field.kind == kind]) for kind in kinds]
    heading, kind = random.choice((("Name", "person"), ("Item", "Noun"), ("Product", "thing"), ("", "word")))
    names = dict.fromkeys(values(kind) for _ in range(random.randint(2, 6)))
    rows = [[name, *(values(column.kind) for column in columns)] for name in names]
    row, at = random.choice(rows), random.randrange(len(columns))
    wording = random.choice(("What is the {1} of {0}?", "What is the {1} for {0}?", "What is {0}'s {1}?"))
    question, answer = wording.format(row[0], columns[at].key.lower()), row[at + 1]
    row[at + 1] = marked(answer)
    edge, between = random.choice((("|", " | "), ("", " | "), ("", "\t"), ("", "    ")))
    lines = (f"{edge} {between.join(cells)} {edge}".strip() for cells in [[heading, *(c.key for c in columns)], *rows])
    return example_of(question, "\n".join(lines), answer)


def _fields(values: Values) -> list[Field]:
    """Half have made-up keys, so that a reader learns to match any. Some come twice, told apart by one word."""
    random, fields = values.random, dict[str, Field]()
    for known in random.sample(FIELDS, random.randint(2, 11)):
        field = known if random.random() < 0.55 else Field(values("Noun"), known.kind, [])
        if random.random() < 0.15:
            words = random.sample(QUALIFIERS, 2) if random.random() < 0.5 else (values("Noun"), values("Noun"))
            twins = [Field(f"{word} {field.key.lower()}", field.kind, []) for word in words]
            fields |= {twin.key.lower(): twin for twin in twins}
        else:
            fields[field.key.lower()] = field
    return random.sample(list(fields.values()), len(fields))


def _value(field: Field, values: Values) -> str:
    if field.kind == "series" and values.random.random() < 0.5:
        mark = values.random.choice("-*•")
        return "".join(f"\n{mark} {values('thing')}" for _ in range(values.random.randint(2, 5)))
    return values(field.kind)


def _question(field: Field, values: Values) -> str:
    random, is_noun = (
        values.random,
        not field.key.lower().endswith(("to", " by", "from", " in", "ed", "sent", "expires")),
    )
    if field.questions and (random.random() < 0.5 or not is_noun):
        return random.choice(field.questions)
    wording = random.choice((*_ANY_KIND, *ASKING.get(field.kind, ()) * 3))
    return wording.format(field.key if field.key.isupper() or random.random() < 0.15 else field.key.lower())
