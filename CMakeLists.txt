cmake_minimum_required(VERSION 3.20)
project(runledger VERSION 0.2.0 DESCRIPTION "history server for Ray" LANGUAGES C)

option(BUILD_TESTING "Build the tests" ON)
option(RUNLEDGER_POSTGRES "Support PostgreSQL, if libpq is found" ON)
option(RUNLEDGER_WERROR "Treat warnings as errors" OFF)
set(RUNLEDGER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE RUNLEDGER_VERSION="${PROJECT_VERSION}")
# Tables leave their optional columns out, and callbacks need not use every parameter.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
  -Wmissing-prototypes -Wno-missing-field-initializers -Wno-unused-parameter
  -fstack-protector-strong)
# The tests make a shared library of the same objects.
add_compile_options(-fPIC -fno-semantic-interposition)
if(RUNLEDGER_WERROR)
  add_compile_options(-Werror)
endif()
if(RUNLEDGER_SANITIZE)
  add_compile_options(-fsanitize=${RUNLEDGER_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RUNLEDGER_SANITIZE})
endif()
add_link_options(LINKER:-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)
foreach(library expat jansson libcurl libmicrohttpd libpcre2-8 libprotobuf-c libzstd nettle sqlite3 zlib)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

# One target for each layer, made of the C files under its folder that do not match `except`.
function(add_layer name folder except)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "^${folder}/(${except})")
  add_library(${name} STATIC ${sources})
endfunction()

# Puts a folder's files that match any of the patterns into a target, as the embedded_folder `name`.
function(embed target name folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  set(script ${PROJECT_SOURCE_DIR}/scripts/embed.cmake)
  add_custom_command(OUTPUT ${name}.c DEPENDS ${files} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DFOLDER=${PROJECT_SOURCE_DIR}/${folder}
      "-DFILES=${files}" -DOUTPUT=${name}.c -P ${script})
  target_sources(${target} PRIVATE ${name}.c)
endfunction()

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/proto proto/*.proto)
list(TRANSFORM protos PREPEND ${PROJECT_SOURCE_DIR}/proto/ OUTPUT_VARIABLE proto_paths)
list(TRANSFORM protos REPLACE "(.+)\\.proto" "generated/\\1.pb-c.c" OUTPUT_VARIABLE proto_sources)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${proto_sources} DEPENDS ${proto_paths} VERBATIM
  COMMAND ${PROTOC_C} --c_out=generated -I${PROJECT_SOURCE_DIR}/proto ${protos})
add_library(messages STATIC ${proto_sources})
target_include_directories(messages SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_compile_options(messages PRIVATE -w) # not our code
target_link_libraries(messages PUBLIC PkgConfig::libprotobuf-c)

add_layer(base store/base "$")
find_library(UNISTRING unistring REQUIRED) # it has no pkg-config file
target_link_libraries(base PRIVATE PkgConfig::nettle ${UNISTRING})

add_layer(model store/model "$")
embed(model rule_files store/model/diagnosis/rules *.rules)
target_link_libraries(model PUBLIC base PRIVATE m Threads::Threads)

add_layer(store store "base/|model/|postgres/")
embed(store sqlite_migrations migrations/sqlite *.sql)
target_link_libraries(store PUBLIC model Threads::Threads
  PRIVATE PkgConfig::libpcre2-8 PkgConfig::libzstd PkgConfig::sqlite3)

if(RUNLEDGER_POSTGRES)
  pkg_check_modules(libpq IMPORTED_TARGET libpq>=14)
endif()
if(RUNLEDGER_POSTGRES AND libpq_FOUND)
  file(GLOB postgres_sources CONFIGURE_DEPENDS store/postgres/*.c)
  target_sources(store PRIVATE ${postgres_sources})
  embed(store postgres_migrations migrations/postgres *.sql)
  set_source_files_properties(store/db/db.c PROPERTIES COMPILE_DEFINITIONS RUNLEDGER_POSTGRES)
  target_link_libraries(store PRIVATE PkgConfig::libpq)
endif()

add_layer(api api "$")
embed(api openapi_files docs openapi.json)
embed(api web_files api/web *.html *.css *.js *.svg)
target_link_libraries(api PUBLIC store messages PkgConfig::jansson PkgConfig::zlib)

add_layer(server server "main.c")
target_link_libraries(server PUBLIC api
  PRIVATE PkgConfig::expat PkgConfig::libmicrohttpd PkgConfig::libcurl m)

add_executable(runledger server/main.c)
target_link_libraries(runledger PRIVATE server)

add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
