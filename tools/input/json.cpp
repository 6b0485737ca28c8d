#include "input/json.h"

#include <cstdlib>
#include <cstring>
#include <new>
#include <simdjson.h>

static_assert(simdjson::SIMDJSON_PADDING <= 64, "a batch has 64 bytes of padding");

using namespace simdjson;

struct json_parser {
    ondemand::parser parser;
};

/* NOLINTBEGIN(misc-no-recursion): each call takes a piece of the path, which so bounds the depth */
namespace
{

error_code follow(ondemand::value value, const char *rest, json_member &member);

bool is_number(std::string_view token)
{
    for (char byte : token)
        if ((byte < '0' || byte > '9') && !std::strchr("+-.eE", byte))
            return false;
    return token.back() >= '0' && token.back() <= '9';
}

/* Sets `rest` to what follows the field's name in the path, if the path starts with it. A name may
 * itself have dots, as in {"user.id": 7}. Few have an escape, so the raw one is tried first. */
error_code match(ondemand::field &field, const char *path, const char *&rest)
{
    const char *raw = field.key().raw();
    size_t size = 0;
    while (raw[size] == path[size] && raw[size] != '"' && raw[size] != '\\')
        size++;
    bool is_prefix = raw[size] == '"';
    if (raw[size] == '\\') {
        std::string_view name;
        if (auto error = field.unescaped_key().get(name))
            return error;
        size = name.size();
        is_prefix = std::string_view(path).substr(0, size) == name;
    }
    if (is_prefix && (!path[size] || path[size] == '.' || path[size] == '['))
        rest = path + size;
    return SUCCESS;
}

/* A later member of the same name wins, so every one is looked at. That also finds a line that is
 * cut short. */
error_code search(ondemand::object object, const char *path, json_member &member)
{
    const char *last_rest = nullptr;
    for (auto result : object) {
        const char *rest = nullptr;
        auto error = result.error();
        if (!error)
            error = match(result.value_unsafe(), path, rest);
        if (rest && rest == last_rest)
            member.outcome = JSON_MISSING;
        if (rest)
            error = follow(result.value_unsafe().value(), last_rest = rest, member);
        if (error)
            return error;
    }
    return SUCCESS;
}

error_code search(ondemand::array array, const char *path, json_member &member)
{
    bool has_brackets = *path == '[';
    char *rest = nullptr;
    unsigned long wanted = std::strtoul(path + has_brackets, &rest, 10), index = 0;
    bool is_index =
        rest > path + has_brackets && (!has_brackets || *rest++ == ']') && std::strchr(".[", *rest);
    for (auto result : array) {
        auto error = result.error();
        if (!error && is_index && index++ == wanted)
            error = follow(result.value_unsafe(), rest, member);
        if (error)
            return error;
    }
    return SUCCESS;
}

template <typename Value>
error_code descend(Value &value, char first, const char *path, json_member &member)
{
    ondemand::object object;
    ondemand::array array;
    auto error = first == '{' ? value.get_object().get(object) : value.get_array().get(array);
    return error          ? error
           : first == '{' ? search(object, path, member)
                          : search(array, path, member);
}

error_code follow(ondemand::value value, const char *rest, json_member &member)
{
    std::string_view token = value.raw_json_token();
    bool is_nested = token[0] == '{' || token[0] == '[';
    if (*rest && is_nested)
        return descend(value, token[0], rest + (*rest == '.'), member);
    while (token.back() <= ' ' && token.size() > 1)
        token.remove_suffix(1);
    if (token == "null" && (!*rest || member.outcome == JSON_MISSING))
        member.outcome = JSON_NULL;
    if (*rest || token == "null")
        return SUCCESS;
    if (is_nested) {
        member.outcome = JSON_NESTED;
        return SUCCESS;
    }
    if (token[0] != '"') {
        member = {JSON_FOUND, token.data(), token.size()};
        return is_number(token) || token == "true" || token == "false" ? SUCCESS : NUMBER_ERROR;
    }
    /* A string without escapes is its own text. */
    token = token.substr(1, token.size() - 2);
    auto error = token.find('\\') == token.npos ? SUCCESS : value.get_string().get(token);
    member = {error ? JSON_BAD_ESCAPE : JSON_FOUND, token.data(), token.size()};
    return error;
}

json_member bad(const char *cause)
{
    return {JSON_BAD, cause, 0};
}

} // namespace
/* NOLINTEND(misc-no-recursion) */

void json_free(json_parser **parser)
{
    delete *parser;
    *parser = nullptr;
}

json_member json_find(json_parser **parser, const char *path, const char *line, size_t size)
{
    if (!*parser)
        *parser = new (std::nothrow) json_parser;
    if (!*parser)
        return {JSON_NO_MEMORY, nullptr, 0};
    json_member member = {JSON_MISSING, nullptr, 0};
    ondemand::document document;
    auto error = (*parser)->parser.iterate(line, size, size + SIMDJSON_PADDING).get(document);
    char first = *line == '{' ? '{' : line[std::strspn(line, " \t\r")];
    if (!error && first != '{' && first != '[')
        return bad("it is not an object");
    if (!error)
        error = descend(document, first, path + (*path == '.'), member); /* as jq writes it */
    if (error == MEMALLOC)
        return {JSON_NO_MEMORY, nullptr, 0};
    if (error == INCOMPLETE_ARRAY_OR_OBJECT || error == UNCLOSED_STRING)
        return bad("it stops inside a value");
    if (error)
        return member.outcome == JSON_BAD_ESCAPE ? member : bad(error_message(error));
    return document.current_location().error() == OUT_OF_BOUNDS ? member
                                                                : bad("it is not one value");
}
