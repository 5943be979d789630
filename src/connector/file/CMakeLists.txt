# Arrow's filesystems are built on these SDKs. The few calls that they lack go to the SDKs directly.
find_library(AWS_CORE aws-cpp-sdk-core REQUIRED)
find_library(AWS_CRT aws-crt-cpp REQUIRED)
find_library(AWS_S3 aws-cpp-sdk-s3 REQUIRED)
find_library(AWS_STS aws-cpp-sdk-sts REQUIRED)
find_library(AZURE_CORE azure-core REQUIRED)
find_library(AZURE_BLOBS azure-storage-blobs REQUIRED)
find_library(AZURE_STORAGE azure-storage-common REQUIRED)

bowshot_library(file RECURSE
  PUBLIC bowshot_parquet bowshot_ipc bowshot_csv bowshot_json
  PRIVATE ${AWS_S3} ${AWS_STS} ${AWS_CORE} ${AWS_CRT}
          ${AZURE_BLOBS} ${AZURE_STORAGE} ${AZURE_CORE})
