import sys

from vinelang.cli.main import main

sys.exit(main())
