bowshot_library(records PUBLIC bowshot_client)
