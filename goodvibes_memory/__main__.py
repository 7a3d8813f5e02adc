from goodvibes_memory.commands import main

main()
