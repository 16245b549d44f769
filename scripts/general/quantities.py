"""Generated pairs with number words, times, dates, amounts and units."""

import re
from collections.abc import Callable, Iterator
from random import Random

from text import Pair, capitalised


def table(text: str) -> list[Pair]:
    """Pairs that are written as `english/german`, with commas between them."""
    items = (" ".join(item.split()).split("/") for item in text.split(","))
    return [(english, german) for english, german in items]


SMALL = table("""zero/null, one/eins, two/zwei, three/drei, four/vier, five/fünf, six/sechs,
    seven/sieben, eight/acht, nine/neun, ten/zehn, eleven/elf, twelve/zwölf, thirteen/dreizehn,
    fourteen/vierzehn, fifteen/fünfzehn, sixteen/sechzehn, seventeen/siebzehn, eighteen/achtzehn,
    nineteen/neunzehn""")
TENS = table("""twenty/zwanzig, thirty/dreißig, forty/vierzig, fifty/fünfzig, sixty/sechzig,
    seventy/siebzig, eighty/achtzig, ninety/neunzig""")
MONTHS = table("""January/Januar, February/Februar, March/März, April/April, May/Mai, June/Juni,
    July/Juli, August/August, September/September, October/Oktober, November/November,
    December/Dezember""")
WEEKDAYS = table("""Monday/Montag, Tuesday/Dienstag, Wednesday/Mittwoch, Thursday/Donnerstag,
    Friday/Freitag, Saturday/Samstag, Sunday/Sonntag""")
CURRENCIES = table("euros/Euro, euros/Euro, dollars/Dollar, pounds/Pfund, francs/Franken")
LENGTHS = table("""miles/Meilen, yards/Yards, feet/Fuß, inches/Zoll, meters/Meter, km/km, cm/cm,
    kilometers/Kilometer, centimeters/Zentimeter, millimeters/Millimeter""")
WEIGHTS = table("""pounds/Pfund, ounces/Unzen, grams/Gramm, kilograms/Kilogramm, kg/kg, g/g,
    tons/Tonnen, milligrams/Milligramm""")
VOLUMES = table("gallons/Gallonen, liters/Liter, ml/ml, milliliters/Milliliter, pints/Pints")


def in_words(number: int) -> Pair:
    """A number below a million."""
    for size, english, german in [(1000, "thousand", "tausend"), (100, "hundred", "hundert")]:
        if number >= size:
            count, rest = in_words(number // size), in_words(number % size)
            head = f"{count[0]} {english}", f"{count[1].replace('eins', 'ein')}{german}"
            joint = " and " if number % size < 100 else " "
            return (head[0] + joint + rest[0], head[1] + rest[1]) if number % size else head
    if number < 20:
        return SMALL[number]
    tens, ones = TENS[number // 10 - 2], SMALL[number % 10]
    if number % 10 == 0:
        return tens
    return f"{tens[0]}-{ones[0]}", f"{ones[1].replace('eins', 'ein')}und{tens[1]}"


def number_word(random: Random) -> Pair:
    return in_words(
        random.choice(
            [random.randint(21, 99)] * 7
            + [random.randint(11, 20), random.randint(102, 999), 10 * random.randint(10, 99)]
            + [random.choice([100, 1000]) * random.randint(10, 99)]
        )
    )


def decimal(random: Random) -> Pair:
    whole = random.choice([random.randint(2, 20), random.randint(2, 999), random.randint(2, 99999)])
    english = f"{whole:,}" + random.choice(
        ["", f".{random.randint(1, 9)}"] if whole < 999 else [""]
    )
    return english, english.translate(str.maketrans(",.", ".,"))


def amount(random: Random) -> Pair:
    number, currency = decimal(random), random.choice(CURRENCIES)
    scale = random.choice(
        table(
            "million/Mio., million/Millionen, billion/Mrd., billion/Milliarden, trillion/Billionen"
        )
    )
    if "," in number[0]:
        return f"{number[0]} {currency[0]}", f"{number[1]} {currency[1]}"
    return f"{number[0]} {scale[0]} {currency[0]}", f"{number[1]} {scale[1]} {currency[1]}"


def clock(random: Random) -> Pair:
    """A time in digits. German says "Uhr", and counts the afternoon's hours from 13."""
    hour = random.choice([random.randint(1, 23), random.randint(6, 22)])
    minute = random.choice(
        [0, 0, 0, 30, 30, 15, 45, 5 * random.randint(1, 11), random.randint(1, 59)]
    )
    german = f"{hour}{random.choice('::.')}{minute:02}" if minute or random.random() < 0.2 else hour
    digits = f"{hour % 12 or 12}:{minute:02}" if german != hour else f"{hour % 12 or 12}"
    half = random.choice(["am", "am", "a.m.", "AM"] if hour < 12 else ["pm", "pm", "p.m.", "PM"])
    space = "" if "." not in half and random.random() < 0.2 else " "
    return digits + space + half, f"{german} Uhr"


def spoken_time(random: Random) -> Pair:
    """A time in words. German counts the half hour towards the next."""
    hour = random.randint(1, 12)
    (english, german), (_, next_german) = SMALL[hour], SMALL[hour % 12 + 1]
    minutes = SMALL[random.choice([5, 10])] if random.random() < 0.7 else TENS[0]
    return random.choice(
        [
            (f"half past {english}", f"halb {next_german}"),
            (f"half past {english}", f"halb {next_german}"),
            (f"half past {english}", f"halb {next_german}"),
            (f"half past {hour}", f"halb {hour % 12 + 1}"),
            (f"a quarter past {english}", f"Viertel nach {german}"),
            (f"a quarter to {english}", f"Viertel vor {german}"),
            (f"{minutes[0]} past {english}", f"{minutes[1]} nach {german}"),
            (f"{minutes[0]} to {english}", f"{minutes[1]} vor {german}"),
            (f"{english} o'clock", f"{german.replace('eins', 'ein')} Uhr"),
        ]
    )


def date(random: Random) -> Pair:
    day, (month, german) = random.randint(1, 28), random.choice(MONTHS)
    year = random.choice(["", "", f" {random.randint(1950, 2035)}"])
    ending = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    forms = [f"{month} {day}{year and ','}{year}"] * 3 + [f"{day} {month}{year}"]
    forms += [] if year else [f"{month} {day}{ending}", f"the {day}{ending} of {month}"]
    return random.choice(forms), f"{day}. {german}{year}"


def dates(random: Random) -> Pair:
    """A range of days in one month, which must not be taken for one of hours."""
    first, (month, german) = random.randint(1, 20), random.choice(MONTHS)
    last = first + random.randint(1, 8)
    forms = [f"{month} {first} to {last}", f"{first} to {last} {month}"]
    return random.choice(forms), f"{first}. bis {random.choice(['', 'zum '])}{last}. {german}"


def measure(units: list[Pair]) -> Callable[[Random], Pair]:
    def draw(random: Random) -> Pair:
        number, unit = decimal(random), random.choice(units)
        return f"{number[0]} {unit[0]}", f"{number[1]} {unit[1]}"

    return draw


SLOTS: dict[str, Callable[[Random], Pair]] = {
    "number": number_word,
    "amount": amount,
    "time": lambda random: clock(random) if random.random() < 0.6 else spoken_time(random),
    "clock": clock,
    "spoken": spoken_time,
    "date": date,
    "dates": dates,
    "day": lambda random: random.choice(WEEKDAYS),
    "length": measure(LENGTHS),
    "weight": measure(WEIGHTS),
    "volume": measure(VOLUMES),
}


def filled(frame: Pair, random: Random) -> Pair:
    """The frame with a value in each slot. Both sides have slots of one kind in the same order."""
    english, german = frame
    while slot := re.search(r"<(\w+)>", english):
        value = SLOTS[slot[1]](random)
        english = english.replace(slot[0], value[0], 1)
        german = german.replace(slot[0], value[1], 1)
    english = english.replace(".m..", ".m.")
    is_sentence = english.endswith((".", "?", "!")) and " " in frame[0]
    return (capitalised(english), capitalised(german)) if is_sentence else (english, german)


def from_frames(frames: list[Pair], count: int, random: Random) -> Iterator[Pair]:
    return (filled(random.choice(frames), random) for _ in range(count))


def spoken_times(frames: list[Pair], count: int, random: Random) -> Iterator[Pair]:
    timed = [(en, de) for en, de in frames if "<time>" in en]
    spoken = [
        (en.replace("<time>", "<spoken>"), de.replace("<time>", "<spoken>")) for en, de in timed
    ]
    return from_frames(spoken, count, random)


def with_other_number_words(pairs: list[Pair], random: Random) -> Iterator[Pair]:
    """Real pairs that count something in words, each with another number."""
    counted = dict(SMALL[3:] + TENS)
    # Larger numbers, times and fractions cannot take any other number.
    unfit = re.compile(r"hundred|thousand|illion|clock|past|half|quarter|\bat\b|Uhr|\d")
    number = re.compile(rf"(?<![\w-])({'|'.join(counted)})(?= [a-z]+s\b| people| percent)")
    for english, german in pairs:
        found = number.findall(english)
        if len(found) == 1 and len(english) < 80 and not unfit.search(english + german):
            new = number_word(random)
            german, places = re.subn(rf"(?<![\w-]){counted[found[0]]}(?= )", new[1], german)
            if places == 1:
                yield number.sub(new[0], english), german
