"""Whether LibreTranslate's clients get from `bleuprint serve` what the command writes."""

import json
import subprocess
from urllib.request import Request

from libretranslatepy import LibreTranslateAPI

import harness
from bench_serve import OPENER, served


def as_weblate_asks(url: str, key: str, texts: list[str]) -> object:
    """The requests of Weblate 2026.10's connector. It lists the languages without its key."""
    with OPENER.open(f"{url}/languages") as response:
        assert [language["code"] for language in json.load(response)] == ["de", "en"]
    body = json.dumps({"api_key": key, "q": texts, "source": "de", "target": "en"}).encode()
    request = Request(f"{url}/translate", body, {"Content-Type": "application/json"})
    with OPENER.open(request) as response:
        return json.load(response)["translatedText"]


def main() -> None:
    lines = harness.data("general/eval/flores-dev.de").read_text().splitlines()[:20]
    command = [str(harness.binary()), "translate", "--from", "de"]
    due = subprocess.check_output(command, input="\n".join(lines), encoding="utf-8").splitlines()
    with served("--api-key", "secret") as server:
        assert as_weblate_asks(server.url, "secret", lines) == due
        client = LibreTranslateAPI(server.url, api_key="secret")
        assert [language["code"] for language in client.languages()] == ["de", "en"]
        for line, translation in zip(lines, due, strict=True):
            assert client.detect(line)[0]["language"] == "de", line
            for source in ("de", "auto"):
                assert client.translate(line, source, "en") == translation, line
    print(f"All {len(lines)} lines are detected as German, and translated as by the command.")


if __name__ == "__main__":
    main()
