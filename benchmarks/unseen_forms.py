"""Forms to score on, whose keys, values and wordings the bundled reader's recipe lacks. All are model-written."""

from random import Random

from qanet_tf.formats.examples import Example

# A key, a question about it, and its values.
FIELDS = (
    ("Veterinarian", "Who is the veterinarian?", ("Dr. Imke Sorel", "Tomas Varga")),
    ("Landlord", "Who is the landlord?", ("Lena Brook", "Harwick Estates Ltd")),
    ("Next of kin", "Who is the next of kin?", ("Yusuf Adeyemi", "Clara de Witt (sister)")),
    ("Inspected by", "Who inspected it?", ("R. Okafor", "Mei-Lin Zhao")),
    ("Breed", "What breed is it?", ("Border collie", "Maine Coon")),
    ("Blood group", "What is the blood group?", ("AB negative", "O+")),
    ("Pickup point", "Where is the pickup point?", ("North car park, bay 4", "Central Station")),
    ("Port of loading", "What is the port of loading?", ("Rotterdam", "Busan, South Korea")),
    ("Renewal", "When is the renewal?", ("3 March 2027", "2026-11-30")),
    ("Best before", "What is the best before date?", ("08/2028", "Jan 5, 2027")),
    ("Doors open", "When do the doors open?", ("7.30pm", "18:45")),
    ("Excess", "How much is the excess?", ("£250", "1.200,00 €")),
    ("Gratuity", "How much was the gratuity?", ("$6.40", "12.5%")),
    ("Mileage", "What is the mileage?", ("84,210 km", "12k miles")),
    ("Bedrooms", "How many bedrooms are there?", ("3", "two")),
    ("Helpline", "What is the helpline number?", ("(555) 010-4477", "0800 555 0199")),
    ("Complaints", "Where do I send complaints?", ("care@example.com", "PO Box 12, Leeds")),
    ("Wi-Fi password", "What is the Wi-Fi password?", ("otter-lamp-92", "Gx7!pq22")),
    ("Licence plate", "What is the licence plate?", ("KT19 XRB", "B-MW 4410")),
    ("Dress code", "What is the dress code?", ("Smart casual", "Black tie, no trainers")),
    ("Cause of fault", "What was the cause of the fault?", ("A blocked drain pump", "Water in the fuse box")),
    ("Battery life", "How long is the battery life?", ("up to 14 hours", "2 days")),
)
# The recipe has the first layout, which is most forms', and none of the others.
LAYOUTS = "{}: {}", "{}: {}", "  {}:   {}", "+ {}: {}", "> {}: {}", "[{}] {}", "__{}__: {}", "{} => {}"


def unseen_forms(count: int) -> list[Example]:
    random, examples = Random(0), []
    for _ in range(count):
        fields = [
            (key, asks, random.choice(values)) for key, asks, values in random.sample(FIELDS, random.randint(3, 9))
        ]
        layout, (_, question, answer) = random.choice(LAYOUTS), random.choice(fields)
        text = "\n".join(layout.format(key, value) for key, _, value in fields)
        examples.append(Example("", question, text, (answer,)))
    return examples
