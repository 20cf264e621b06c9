from textwren.cli.main import main

raise SystemExit(main())
