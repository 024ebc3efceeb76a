# It is loaded before a sanitizer's runtime, and so is built without one.
add_library(faulty_disk MODULE faulty_disk.c)
target_link_libraries(faulty_disk PRIVATE PkgConfig::sqlite3 ${CMAKE_DL_LIBS})
target_compile_options(faulty_disk PRIVATE -fno-sanitize=all)
target_link_options(faulty_disk PRIVATE -fno-sanitize=all)
add_dependencies(faulty_disk runledger)
