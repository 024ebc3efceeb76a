# Writes a C file that holds FILES, named by their paths in FOLDER, as the `struct embedded_folder`
# called NAME.
#   cmake -DNAME=... -DFOLDER=... -DFILES="a;b" -DOUTPUT=... -P embed.cmake
list(SORT FILES)
set(source "#include \"store/base/embedded.h\"\n\n")
set(entries "")
set(count 0)
foreach(path IN LISTS FILES)
  file(READ "${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  file(RELATIVE_PATH name "${FOLDER}" "${path}")
  string(APPEND source "static const unsigned char file_${count}[] = {${bytes}0};\n")
  string(APPEND entries "    {\"${name}\", (const char *)file_${count}, sizeof file_${count} - 1},\n")
  math(EXPR count "${count} + 1")
endforeach()
string(APPEND source "static const struct embedded_file files[] = {\n${entries}};\n")
string(APPEND source "const struct embedded_folder ${NAME} = {files, ${count}};\n")
file(WRITE "${OUTPUT}" "${source}")
