pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# support/ and all the layers are linked once, as a shared library, which leaves each program next to
# nothing to link. A change that touches no header links only the library again.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support SHARED ${support})
foreach(layer base model store messages api server)
  target_sources(test_support PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()
target_include_directories(test_support SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PRIVATE server PUBLIC PkgConfig::cmocka PkgConfig::jansson
  PkgConfig::libprotobuf-c PkgConfig::libzstd PkgConfig::sqlite3 PkgConfig::zlib m)
target_link_options(test_support INTERFACE LINKER:--allow-shlib-undefined) # skips its libraries
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# Each *_test.c is one program. They mirror the source tree.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(program IN LISTS programs)
  string(REGEX REPLACE "\\.c$" "" name ${program})
  string(REPLACE "/" "." name ${name})
  add_executable(${name} ${program})
  target_compile_options(${name} PRIVATE -O0) # optimising them takes longer than it saves
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Folders with programs of another sort build those themselves.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
