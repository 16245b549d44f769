"""Pairs that teach the model to copy people's names, even those that are also words."""

import re
from collections.abc import Iterator
from random import Random

from text import Pair

listed = str.split

MEN = listed("""Ahmed Alexander Ali Andreas Anton Ben Bernd Bill Bob Carlos Chase Christian
    Daniel David Dieter Drew Elias Emil Ernst Felix Finn Florian Frank Georg Grant Günter Guy
    Hans Heinz Henry Hunter Jack Jan Jens Jonas Jörg Jürgen Kai Karl Klaus Lars Leon Luca Lukas
    Mark Markus Martin Matthias Max Mehmet Michael Miles Nick Noah Oliver Otto Pat Paul Peter
    Piotr Rainer Ralf Ray Rob Sebastian Stefan Sven Thomas Tim Tobias Ulrich Uwe Volker Werner
    Will Wolf Wolfgang""")
WOMEN = listed("""Amber Andrea Anja Anna April Ayşe Barbara Birgit Carol Charlotte Claudia
    Daisy Dawn Elke Emily Emma Erika Eva Faith Fatma Franziska Gabriele Gisela Grace Greta
    Hannah Heide Heike Helga Holly Hope Ines Ingrid Iris Ivy Jana Jasmin Joy Julia June Karin
    Katharina Katrin Laura Lea Lena Lily Lisa Marie Melanie Mia Monika Nadine Nicole Olga
    Olivia Petra Priya Renate Rosa Rose Ruby Sabine Sandra Sarah Silke Sophie Stefanie Sue
    Susanne Tanja Ursula Ute Violet Yvonne""")
SURNAMES = listed("""Adler Bach Bauer Bäcker Beck Becker Berg Berger Blum Böhm Brandt Braun
    Brauer Busch Engel Falk Fink Fischer Förster Freitag Freund Frey Fröhlich Frost Fuchs
    Gärtner Graf Groß Grün Haas Hahn Hammer Hartmann Hase Hecht Herbst Herzog Hirsch Hoffmann
    Holz Huber Jäger Jung Kaiser Kaufmann Keller Kern Kirsch Klein Kluge Koch Köhler König
    Kraft Kramer Krause Krebs Krüger Kuhn Kurz Lang Lange Lehmann Löwe Luft Mai Maler Mann
    Maurer Meier Meister Metzger Mohr Müller Neumann Nagel Pfeffer Pfeiffer Rabe Reich Reiter
    Richter Ritter Roth Sänger Sauer Schäfer Schlosser Schmidt Schmied Schneider Scholz Schön
    Schreiber Schreiner Schröder Schulz Schuster Schwarz Sommer Sonntag Specht Stahl Stark
    Stein Stern Stock Stolz Strauß Sturm Vogel Vogt Wagner Wald Weber Weiß Wild Winkler Winter
    Wirth Wolf Zimmermann Archer Baker Ball Banks Barber Bell Berry Best Bird Bishop Black
    Brooks Brown Burns Bush Butcher Butler Carpenter Carter Church Cook Cooper Cross Day Farmer
    Field Fisher Ford Foster Fox Gardner Gates Gold Gray Green Hall Hill Hood House Hunt Hunter
    King Knight Lake Lamb Lane Little Long Love Marsh Mason May Miller Moon Page Park Parker
    Porter Potter Powers Price Reed Rice Rich Rivers Sharp Shepherd Short Singer Small Smith
    Snow Stone Strong Summers Swift Taylor Turner Walker Wall Ward Waters Weaver Wells West
    White Wise Wood Woods Young Chen Demir García Ivanov Kowalski Nguyen Nowak Okafor Öztürk
    Patel Petrović Rossi Tanaka Yilmaz""")
TRANSLATED_TOWNS = listed("""Antwerp/Antwerpen Athens/Athen Beijing/Peking Brussels/Brüssel
    Cairo/Kairo Cologne/Köln Copenhagen/Kopenhagen Florence/Florenz Geneva/Genf
    Hanover/Hannover Krakow/Krakau Lisbon/Lissabon Lucerne/Luzern Milan/Mailand Moscow/Moskau
    Munich/München Naples/Neapel Nice/Nizza Nuremberg/Nürnberg Prague/Prag Rome/Rom
    Strasbourg/Straßburg Venice/Venedig Vienna/Wien Warsaw/Warschau Zurich/Zürich""")
OTHER_TOWNS = listed("""Aachen Augsburg Bamberg Basel Bath Berlin Bern Bielefeld Bonn
    Braunschweig Bremen Buffalo Chemnitz Cork Darmstadt Dortmund Dresden Düsseldorf Erfurt
    Erlangen Essen Frankfurt Freiburg Gießen Göttingen Graz Hagen Halle Hamburg Heidelberg Hof
    Innsbruck Kassel Kiel Koblenz Leeds Leipzig Linz Lübeck Mainz Mannheim Münster Osnabrück
    Passau Potsdam Reading Regensburg Rostock Saarbrücken Salzburg Siegen Singen Stuttgart
    Trier Ulm Weimar Wiesbaden Worms Würzburg""")
TOWNS = [(town.split("/")[0], town.split("/")[-1]) for town in TRANSLATED_TOWNS * 2 + OTHER_TOWNS]

# Tatoeba's sentences are nearly all about these, on its English and its German side.
TOM = (r"\bTom\b", r"\bTom(?=s?\b)")
MARY = (r"\bMary\b", r"\b(Mary|Maria)(?=s?\b)")
BOSTON = (r"\bBoston\b", r"\bBoston\b")

SALUTATIONS = [
    ("Dear Mr. {surname},", "Sehr geehrter Herr {surname},"),
    ("Dear Ms. {surname},", "Sehr geehrte Frau {surname},"),
    ("Dear Mrs. {surname},", "Liebe Frau {surname},"),
    ("Dear Dr. {surname},", "Sehr geehrter Herr Dr. {surname},"),
    ("Dear {man},", "Lieber {man},"),
    ("Dear {woman},", "Liebe {woman},"),
    ("Hello {woman},", "Hallo {woman},"),
    ("Hello Mr. {surname},", "Hallo Herr {surname},"),
    ("Best regards, {man} {surname}", "Viele Grüße, {man} {surname}"),
    ("Kind regards, {woman} {surname}", "Mit freundlichen Grüßen, {woman} {surname}"),
    ("My name is {woman} {surname}.", "Ich heiße {woman} {surname}."),
    ("My name is {man}.", "Ich heiße {man}."),
    ("The {surname} family", "Familie {surname}"),
    ("Please ask Mr. {surname}.", "Bitte fragen Sie Herrn {surname}."),
    ("I spoke to Mr. {surname}.", "Ich habe mit Herrn {surname} gesprochen."),
    ("I have an appointment with Dr. {surname}.", "Ich habe einen Termin bei Dr. {surname}."),
    ("{man} {surname}", "{man} {surname}"),
    ("{woman} {surname}", "{woman} {surname}"),
    ("Prof. {woman} {surname}", "Prof. {woman} {surname}"),
]


def replaced(pair: Pair, patterns: Pair, new: Pair) -> Pair:
    """The pair with a new name, if both sides have the old one as often."""
    (english, in_english), (german, in_german) = (
        re.subn(pattern, name, text)
        for pattern, name, text in zip(patterns, new, pair, strict=True)
    )
    # A German genitive adds an apostrophe to a name that ends like one.
    german = german.replace(f"{new[1]}s ", f"{new[1]}’ ") if new[1][-1] in "sßxz" else german
    return (english, german) if in_english == in_german else pair


def with_other_names(pair: Pair, random: Random) -> Pair:
    """A pair of Tatoeba's, mostly with other people and towns in it."""
    for patterns, given_names, titles in [
        (TOM, MEN, ("Mr.", "Herr")),
        (MARY, WOMEN, ("Ms.", "Frau")),
    ]:
        given, surname = random.choice(given_names), random.choice(SURNAMES)
        # Elsewhere than as the subject, "Herr" would need an ending.
        is_subject = all(side.startswith("Tom ") and side.count("Tom") == 1 for side in pair)
        draw = random.random()
        if draw < 0.15 and (is_subject or patterns == MARY):
            pair = replaced(pair, patterns, (f"{titles[0]} {surname}", f"{titles[1]} {surname}"))
        elif draw < 0.4:
            pair = replaced(pair, patterns, (f"{given} {surname}",) * 2)
        elif draw < 0.8:
            pair = replaced(pair, patterns, (given, given))
    return replaced(pair, BOSTON, random.choice(TOWNS))


def salutations(count: int, random: Random) -> Iterator[Pair]:
    for _ in range(count):
        names = {
            "man": random.choice(MEN),
            "woman": random.choice(WOMEN),
            "surname": random.choice(SURNAMES),
        }
        english, german = random.choice(SALUTATIONS)
        yield english.format(**names), german.format(**names)
