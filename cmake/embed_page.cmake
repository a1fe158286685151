# cmake -DPAGE=FOLDER -DSCRIPTS=a.js,b.js -DOUTPUT=FILE -P embed_page.cmake: the report's page as a C++ source.
# The scripts are modules, so that each can be linted alone. Joined in order, they need no import or export.
string(REPLACE "," ";" names "${SCRIPTS}")
foreach(name IN LISTS names)
  file(READ ${PAGE}/${name} text)
  string(APPEND script "${text}\n")
endforeach()
string(REGEX REPLACE "\nimport [^\n]*" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")
file(READ ${PAGE}/page.css style)
file(READ ${PAGE}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
string(REPLACE "{{data}}" ")page\";\nconst std::string_view page_closing = R\"page(" page "${page}")
file(WRITE ${OUTPUT} "#include \"report/page/page_frame.hpp\"\n\nnamespace ringside::report {\n"
                     "const std::string_view page_opening = R\"page(${page})page\";\n}\n")
