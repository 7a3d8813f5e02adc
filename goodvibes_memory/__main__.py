from goodvibes_memory.cli import main

main()
