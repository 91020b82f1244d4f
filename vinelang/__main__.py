import sys

from vinelang.cli.main import start

sys.exit(start())
