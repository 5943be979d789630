bowshot_library(flight PUBLIC bowshot_client)
