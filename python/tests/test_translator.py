import contextlib
import io
import re
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bleuprint import Translator

ROOT = Path(__file__).parents[2]
MICRO = ROOT / "trainer/tests/released/1-transformer-int8.safetensors"
GERMAN, ENGLISH = "Der Hund sieht die Katze.", "The dog sees the cat."


def command(*arguments, text=""):
    program = [sys.executable, "-m", "bleuprint", *arguments]
    return subprocess.run(program, input=text, capture_output=True, encoding="utf-8")


class Translating(unittest.TestCase):
    def test_the_built_in_model_translates_as_the_command_does(self):
        translator = Translator()
        self.assertEqual(translator.directions, [("de", "en"), ("en", "de")])
        lines = ["Where is the station?", "", "- It costs <b>5 €</b>."]
        due = command("translate", "--from", "en", text="\n".join(lines)).stdout.splitlines()
        self.assertIn("Bahnhof", due[0])
        self.assertEqual([it.text for it in translator.translate(lines, source="en")], due)

    def test_many_lines_keep_their_order_in_any_number_of_threads(self):
        translator = Translator(MICRO)
        lines = [f"{number}. {GERMAN}" for number in range(1, 100)] * 6

        def translate(threads):
            return list(map(str, translator.translate(lines, beam=1, threads=threads)))

        with ThreadPoolExecutor() as pool:
            for found in pool.map(translate, [1, 3, None]):
                self.assertEqual(found, [line.replace(GERMAN, ENGLISH) for line in lines])

    def test_alternatives_and_terms(self):
        translator = Translator(MICRO)
        (found,) = translator.translate([GERMAN], glossary={"Katze": "tiger"})
        self.assertIn("tiger", found.text)
        self.assertEqual(len(translator.translate([GERMAN], n_best=3)[0].alternatives), 2)

    def test_faults_are_exceptions(self):
        self.assertRaises(FileNotFoundError, Translator, "missing.safetensors")
        self.assertRaisesRegex(ValueError, "not a .*model", Translator, __file__)
        translator = Translator(MICRO)
        self.assertRaises(TypeError, translator.translate, GERMAN)
        self.assertRaisesRegex(ValueError, "translates de→en", translator.translate, [], "fi")
        failed = command("score", "missing")
        self.assertEqual((failed.returncode, failed.stderr[:6]), (1, "error:"))

    def test_the_examples_of_the_manual_run(self):
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed):
            manual = (ROOT / "docs/python.md").read_text(encoding="utf-8")
            for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
                exec(example, {})
        self.assertRegex(printed.getvalue(), r"^BLEU = .*\nchrF2\+\+ = .*bs:1000.*\nWhere.* the")
