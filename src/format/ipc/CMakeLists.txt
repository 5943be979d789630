bowshot_library(ipc RECURSE PUBLIC bowshot_format)
