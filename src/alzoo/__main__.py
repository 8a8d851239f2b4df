from alzoo.cli.main import main

main()
