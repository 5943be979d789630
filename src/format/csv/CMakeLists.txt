bowshot_library(csv RECURSE PUBLIC bowshot_text)
