"""What stands at the start of a line: TensorFlow's stamp, or a log collector's prefix."""

import re

ISO_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
# The named groups are the prefixes that tell one process from another.
PREFIX = re.compile(
    rf"\[?{ISO_TIME}\]?(?:\s|$)(?:std(?:out|err) [FP] )?"  # Kubernetes, CI
    r"|[\w .()/,-]{1,80}\t[^\t]{1,120}\t(?=\d{4}-\d\d-\d\dT)"  # gh run view --log
    r"|\[\d\d:\d\d:\d\d(?:\.\d+)?\] |##\[\w+\]|\d{1,6}\.\ds\s+\d{1,6}\s"  # Jenkins, Azure, Kaggle
    r"|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S+ (?:kernel|[\w.-]+\[\d+\]): "  # journald
    r"|\[(?P<pod>pod/[^\]\s]{1,200})\] |(?P<service>[a-zA-Z][\w.-]{0,60}[-_]\d{1,3}) +\| ?"
    r"|\[(?P<rank>rank ?\d+|\d+,\d+|\d{1,3}(?=\]<))\](?:<std(?:out|err)>)?: ?"
    r"|\((?:\w+ )?pid=(?P<pid>\d+)[^)]{0,80}\) | {0,3}(?P<task>\d{1,3}): (?! *[NY] )"
    r"|\[(?P<worker>(?:worker|chief|ps)[-_ :]?\d+)\]:? +"
    r"|python[\d.]*(?:\.exe)? : "  # PowerShell
)
STAMP = r"20\d\d-\d\d-\d\d \d\d:\d\d:\d\d[.,]\d+: [IWEF] |[IWEF]0000 00:00:"
