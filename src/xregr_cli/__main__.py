from xregr_cli.process import run

run()
