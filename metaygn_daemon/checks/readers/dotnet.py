"""dotnet test and dotnet build, in any language that the SDK speaks.

The test platform's totals keep their order and their shape, so they are read without their words. MSBuild
keeps "error CS0103" in English. Only its count of errors is found by a word.
"""

import re
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import ASSERTION, RawFailure, diagnostic, failed_test
from metaygn_daemon.checks.lines import Line, Match, first_line, tally_labelled
from metaygn_daemon.checks.readers.exceptions import thrown
from metaygn_daemon.checks.reading import (
    NOTHING_RAN,
    Ecosystem,
    Reading,
    Tool,
    counted_run,
    diagnosed,
    unfinished_run,
)
from metaygn_daemon.model.checks import CheckKind, Status

# "Failed!  - Failed: 1, Passed: 2, Skipped: 0, Total: 3, Duration: ...", once for each project.
_COUNT = r"[^\d\n]{2,30}+(\d{1,9})"
_TOTALS = Line(
    rf" *+[^\d\n!]{{2,20}}+![^\w\n]{{1,12}}+([^\d\n:：]{{2,30}}+)[:： ]*+(\d{{1,9}}){_COUNT * 3}.*"
)
# The terminal logger's: "Test summary: total: 3, failed: 1, succeeded: 2, skipped: 0, duration: 1.2s".
_TERMINAL_TOTALS = Line(rf"[^\d\n:：]{{4,30}}+[:：]{_COUNT * 4}[^\d\n]{{2,30}}+\d++[.,]\d ?\S{{1,3}}$")
_PLATFORM_TOTALS = Line(r"Test run summary: .*((?:\n  [a-z]+: \d+)++)")
# With a verbose logger: the verdict, the total, a line for each outcome that occurred, and the time.
_VERBOSE_TOTALS = Line(
    r"\S[^\d\n]{2,40}+\d{1,9}((?:\n {2,6}\S[^\d\n]{1,30}+\d{1,9}\.?$){1,3})\n ?\S.*\d[.,]\d"
)
_VERBOSE_COUNT = Line(r" ++([^\d\n]++)(\d++)")
_FAILED = (
    "Failed|Com falha|Fehler|Nicht bestanden|Échoué|Échec|Non réussi|Con error|Incorrecto|Non superat[oi]"
    "|Neúspěšné|Niepowodzenie|Zakończone niepowodzeniem|Не пройден|Başarısız|失敗|失败|실패"
)
_SKIPPED = (
    "Skipped|Ignor|Übersprungen|Omitid|Přeskočen|Pominię|Пропущен|Atla|スキップ|已?跳过|已?略過|跳過|건너뜀"
)
_HEADING = Line(rf"  (?:{_FAILED}) (\S.*) \[[<\d][^\[\]\n]*+\]$")
_SECTION_END = Line(r"  \S.* \[[<\d][^\[\]\n]*+\]$|[^\d\n!]{2,20}+! ")
_MESSAGE = Line(r"  \S.*[:：]$")
_NO_TESTS = Line(r"No test (?:matches the given|is available in)")
_ABORTED = Line(r"Test Run Aborted|The active test run was aborted")

_BUILD_ERROR = Line(
    r" *+([^\n(]++)(?:\([\d,]++\)): error ([A-Z]+\d+): (.*?)(?: \[(?>[^\[\n]*?proj)[^\[\n]*\])?$"
)
_PROJECT_ERROR = Line(r" *+(\S++) : error ([A-Z]+\d+): (.*)")
# The indentation is lost where a client trims the first line.
_ERROR_COUNT = Line(
    r" *+(?:(\d{1,9}) (?:(?:Error|Erro|Erreur)\(s\)|Errores|Fehler|Hata|エラー|个错误|個錯誤)"
    r"|(?:Errori:|Počet chyb:|Liczba błędów:|Ошибок:|오류) (\d{1,9})개?) *$"
)
_BUILT = Line(
    r"(?:Build succeeded(?: with \d+ warning\(s\))?(?: in \d\S*)?|Compilação com êxito|Compilación correcta"
    r"|Der Buildvorgang wurde erfolgreich ausgeführt|La génération a réussi|Compilazione completata"
    r"|Vytváření sestavení bylo úspěšně dokončeno|Kompilacja powiodła się|Сборка успешно завершена"
    r"|Oluşturma başarılı oldu|ビルドに成功しました|빌드했습니다|已成功生成|建置成功)[.。]?$"
)


def read(text: str) -> Reading | None:
    reading = _read_totals(text) or _read_other_totals(text)
    if reading and reading.status is Status.FAILED:
        return reading
    # One project's tests can pass while another does not build.
    if broken := unfinished_run(chain(_findings(text), _build_errors(text))):
        return broken
    if _ABORTED.first(text):
        return Reading(Status.FAILED, stopped_early=True)
    if reading is None and _NO_TESTS.first(text):
        return NOTHING_RAN
    return reading


def _read_totals(text: str) -> Reading | None:
    lines = [match for match in _TOTALS.all(text) if _adds_up(match)]
    if not lines:
        return None
    failed, passed, skipped = (sum(int(match[group]) for match in lines) for group in (2, 3, 4))
    reading = counted_run(_findings(text), failed, passed, skipped=skipped, piecemeal=True)
    label, rest = lines[0][1].strip(), lines[0][0].partition("!")[2]
    return replace(reading, failure_lines=(f"{label}!{re.sub('0', '1', rest, count=1)}",))


def _adds_up(totals: Match) -> bool:
    failed, passed, skipped, total = map(int, totals.groups()[1:])
    return failed + passed + skipped == total


def _read_other_totals(text: str) -> Reading | None:
    counts = tally_labelled(match[1] for match in _PLATFORM_TOTALS.all(text))
    for line in _TERMINAL_TOTALS.all(text):
        total, failed, passed, skipped = map(int, line.groups())
        if total == failed + passed + skipped:
            counts.update(failed=failed, succeeded=passed, skipped=skipped)
    for block in _VERBOSE_TOTALS.all(text):
        for line in _VERBOSE_COUNT.all(block[1]):
            counts[_outcome(line[1])] += int(line[2])
    if not counts:
        return None
    return counted_run(
        _findings(text), counts["failed"], counts["succeeded"], skipped=counts["skipped"], piecemeal=True
    )


def _outcome(label: str) -> str:
    if re.match(_FAILED, label):
        return "failed"
    if re.match(_SKIPPED, label):
        return "skipped"
    return "succeeded"


def read_build(text: str) -> Reading | None:
    if counts := [int(match[1] or match[2]) for match in _ERROR_COUNT.all(text)]:
        return diagnosed(_build_errors(text), sum(counts))
    return diagnosed(_build_errors(text)) or diagnosed((), 0 if _BUILT.first(text) else None)


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text, _SECTION_END):
        label = _MESSAGE.first(body)
        said = first_line(body[label.end() :]) if label else ""
        error, message = thrown("\n" + said)
        yield failed_test(heading[1], "", error or (ASSERTION if said else ""), message or said, body)


def _build_errors(text: str) -> Iterator[RawFailure]:
    matches = chain(_BUILD_ERROR.all(text), _PROJECT_ERROR.all(text))
    return (diagnostic(*match.groups()) for match in matches if not match[2].startswith("TS"))


_OPTIONS = Options(
    plain="-c= --configuration= -v= --verbosity= -l= --logger= -o= --output= -r= --runtime= --collect=",
    name="--filter=",
    narrowing="-f= --framework=",
    no_check="-t --list-tests",
)
TEST = Tool(
    "dotnet test",
    CheckKind.TEST,
    ("dotnet test", "dotnet vstest"),
    read,
    (".dll", "! - Failed:", "!  - Failed:", "Test summary: ", "Total tests: ", "  Failed "),
    _OPTIONS,
    failure_lines=("Test Run Failed.", "Test summary: total: 2, failed: 1"),
    skip_line=Line(rf"  (?:{_SKIPPED})\w* (\S++)"),
    ecosystem=Ecosystem.DOTNET,
    name_filter=name_filters.wildcards,
    compiles=True,
)
BUILD = Tool(
    "dotnet build",
    CheckKind.BUILD,
    ("dotnet build", "dotnet msbuild", "msbuild", "MSBuild"),
    read_build,
    (" 00:0", " Error(s)", ": error CS"),
    _OPTIONS,
    failure_lines=("    1 Error(s)", "Build FAILED."),
    ecosystem=Ecosystem.DOTNET,
    compiles=True,
)
