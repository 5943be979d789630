bowshot_library(run PUBLIC bowshot_config bowshot_server)
