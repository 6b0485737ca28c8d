/* How the command chooses keys: fields, CSV, JSON Lines and folding. */
#include "shell.h"

static const struct {
    const char *input, *options, *output;
} choices[] = {
    {"a\\t1\\nb\\t1\\na\\t2\\n", "-k 2", "a\t1\na\t2\n"},
    {"a:bc\\nab:c\\na:bc:x\\n", "-d : -k 1,2", "a:bc\nab:c\n"},
    {"1:a:b\\n2:a:b\\n3:a:b:\\n", "-d : -k 2-", "1:a:b\n3:a:b:\n"},
    {"a:b:1\\na:b:2\\na:c:1\\n", "-d : -k -2", "a:b:1\na:c:1\n"},
    {"1\\t\\r\\n\\r\\n\\t\\r\\n2\\t", "-k 1", "1\t\r\n2\t\n"},
    {"a b\\nc\\na b\\n", "-d '\\t' -k 1", "a b\nc\n"},
    {"a \"x y\"\\nb \"x z\"\\n", "-d ' ' -k 2", "a \"x y\"\n"},
    {"a\\n\"a\"\\n\"a\"\"\"\\na\"\\n", "--csv", "a\n\"a\"\"\"\n"},
    {"\"x,\\n\\ny\",1\\n\"x,\\n\\ny\",2\\nx,3", "--csv -k 1", "\"x,\n\ny\",1\nx,3\n"},
    {"\\n,,\\nid,n\\n1,id\\n,\\nid,x\\n1,y\\n", "--csv -k id", "id,n\n1,id\nid,x\n"},
    {"\\xef\\xbb\\xbf\"id\",n\\r\\n1,a\\r\\n1,b", "--csv -k id", "\xef\xbb\xbf\"id\",n\r\n1,a\r\n"},
    {"sep=;\\nid;n\\n1;a\\n1;b\\n", "--csv -k id", "sep=;\nid;n\n1;a\n"},
    {"A \"title\\n\\nid,n\\n1,a\\n1,b\\n", "--csv --skip 1 -k id", "id,n\n1,a\n"},
    {"id,n\\n", "--csv -k n", "id,n\n"},
    {"", "--csv -k n", ""},
    {"a\\nb\\na\\na\\n", "--header", "a\nb\n"},
    {"id\\n1\\nid\\n2\\n", "--csv -k id", "id\n1\n2\n"},
    {"sep=;\\nid;n\\n1;\"a;b\"\\n1;c\\n", "-k id", "sep=;\nid;n\n1;\"a;b\"\n"},
    {"\"sep=;\"\\nid;n\\n1;a\\n1;b\\n", "-k id", "\"sep=;\"\nid;n\n1;a\n"},
    {"id,n\\n1,a,\\n1,b,\\n2,c,\\n", "--csv -k id", "id,n\n1,a,\n2,c,\n"},
    {"student,A,B,C,D\\ns1,B,A,D,D\\n", "--csv -k student -c", "1\n"},
    {"name,type,label\\ntype,text,Label\\n", "--csv -k name -c", "1\n"},
    {"id,v\\nv,id\\n", "--csv -k id --as-is", "id,v\nv,id\n"},
    {"1\\t\"Going home\\n2\\t\"Going home\\n3\\tx\\n", "-d '\\t' -k 2", "1\t\"Going home\n3\tx\n"},
    {"1\\t\"Go,\" she said\\n1\\tx\\n", "-k 1", "1\t\"Go,\" she said\n"},
    {"\\xef\\xbb\\xbfid,c\\n1,a\\xef\\xbb\\xbf\\n2,a\\n", "--csv -k c -c", "2\n"},
    {"\"x\"\\t\"y\"\\n\"1\"\\t\"a\"\\t1\\n\"2\"\\t\"a\"\\t2\\n", "--skip 1 --csv -d '\\t' -k 2 -c",
     "1\n"},
    {"4000000000\\n-294967296\\n", "--key-type int32", "4000000000\n"},
    {"h\\na\\nb\\na\\na\\n", "--header --repeated", "h\na\na\n"},
    {"h\\na\\nb\\na\\n", "--header -c", "2\n"},
    {"a\\nb\\na\\n", "--repeated -c", "1\n"},
    {"  a \\t b c\\nx b\\ny  c \\n", "-w -k 2", "  a \t b c\ny  c \n"},
    {"a b\\n a  b \\na b c\\n", "-w -k 1-", "a b\na b c\n"},
    {"0\\n-1\\n18446744073709551615\\n", "--key-type int64", "0\n-1\n"},
    {"7\\n007\\n-7\\n", "--key-type int32", "7\n-7\n"},
    {"id;price\\n1;2,50\\n1;3\\n", "--csv -k id", "id;price\n1;2,50\n"},
    {"id,n\\n1,\"a,b\"\\n2,\"a,b\"\\n", "-k n", "id,n\n1,\"a,b\"\n"},
    {"\"id\"\\t\"n\"\\n1\\ta\\n\"1\"\\tb\\n", "-k id", "\"id\"\t\"n\"\n1\ta\n"},
    {"1;a\\n2;a\\n", "--csv -d ';' -k 2", "1;a\n"},
#if defined(WITH_SIMDJSON) && defined(WITH_UTF8PROC)
    {"Straße\\nSTRASSE\\nΣΑΣ\\nσας\\n", "-i", "Straße\nΣΑΣ\n"},
    {"{\"a\":1,\"b\":23}\\n{\"a\":12,\"b\":3}\\n{\"b\":23,\"a\":1}\\n",
     "--json-key a --json-key b -c", "2\n"},
    {"{\"a\":1,\"b\":null}\\n{\"a\":1,\"b\":\"null\"}\\n{\"a\":1,\"b\":\"\"}\\n",
     "--json-key a --json-key b -c", "3\n"},
    {"{\"a\":[0,{\"b\":1}]}\\n{\"a\":[5,{\"b\":1}]}\\n{\"a\":[5,{\"b\":2}]}\\n",
     "--json-key a.1.b -c", "2\n"},
    {"[[1,2]]\\n[[3,2],4]\\n[[1,5]]\\n", "--json-key '.[0][1]' -c", "2\n"},
    {"{\"x\":NaN,\"a\":1,\"y\":[-Infinity]}\\n{\"a\":\"1\"}\\n", "--json-key a -c", "1\n"},
    {"@AZ[`az{ABCDÉ\\n@az[`AZ{abcdé\\n`az{@az[abcdé\\n", "-i", "@AZ[`az{ABCDÉ\n`az{@az[abcdé\n"},
    {"a b\\n\\t a b\\xc2\\xa0\\nab\\n", "--trim", "a b\nab\n"},
    {"{\"a\":\"\\\\u00e9\"}\\n\\n{\"a\":\"é\"}", "--json-key a", "{\"a\":\"\\u00e9\"}\n"},
    {"{\"a\":9007199254740993}\\r\\n{\"a\":9007199254740992}\\n", "--json-key a -c", "2\n"},
    {"{\"a.b\":1}\\n{\"a\":{\"b\":1}}\\n{\"a\":{\"b\":2,\"b\":1}}\\n", "--json-key a.b -c", "1\n"},
#endif
};

static void set_case(const char *input, const char *options)
{
    enter_scratch();
    setenv("input", input, 1);
    setenv("options", options, 1);
}

TEST_LOOP(the_key_is_the_part_chosen_and_the_record_is_printed_whole, LENGTH(choices))
{
    set_case(choices[_i].input, choices[_i].options);
    assert_prints("printf \"$input\" >in; eval scalebloom dedup \"$options\" in",
                  choices[_i].output);
}

static const struct {
    const char *input, *options, *words;
} refusals[] = {
    {"a\\tb\\n\\nc\\n", "-k 2", "in: line 3 has no field 2, only 1"},
    {"id,name\\n", "--csv -k ids", "no column is named 'ids'; the header has 'id', 'name'"},
    {"id,id\\n", "--csv -k id", "columns 1 and 2 are both named 'id'"},
    {"a\\n\"b\\nc\\n", "--csv", "in: line 2 opens a quote that is never closed"},
    {"a,b\\n1,\"x\\n2,\"y\"\\n", "--csv -k 1", "line 2: a field goes on after its closing quote"},
    {"1;2,50\\n", "--csv -k 1", "pass -d ';'"},
    {"\"1\";\"2\"\\n", "--csv -k 1", "pass -d ';'"},
    {"a\\tb\\n", "--csv -k 1", "pass -d '\\t'"},
    {"a\\tb\\n1\\t2\\t\"x\\ny\"\\n", "-k a", "pass --csv -d '\\t'"},
    {"2026-03-01 10:00:00,123 INFO up\\n2026-03-01 10:00:01,123 INFO up\\n", "-k 2",
     "-w for words, or -d"},
    {"New York\\nOslo\\n", "-k 1", "line 1 has no tab"},
    {"Oslo\\nNew York\\n", "-k 1", "line 2 has no tab"},
    {"1;a\\n2;a\\n", "--csv -k 2", "pass -d ';'"},
    {"1,a\\n2,5;b\\n", "--csv -k 1", "line 2: its fields seem to be separated by ';'"},
    {"sep=;\\nid;n\\n", "-d , -k 1", "another delimiter than the options"},
    {"id,name,email,note\\n1,Lee, Jr,a@x,\\n2,Kim, Jr,b@x,\\n3,Bo,c@x,\\n", "-k email",
     "line 4: some rows end with more"},
    {"x y\\n1 a 7\\n2 a 8\\n", "-w -k y", "line 2 has 3 fields, but the header has 2"},
    {"\"x\"\\t\"y\"\\n\"1\"\\t\"a\"\\t1\\n", "-k x",
     "has no name for the first column, and choose columns by number"},
    {"\"id\"\\t\"v\"\\n\"1\"\\t\"a\"\\n", "--header -k 1", "line 2 has a quoted field"},
    {"a\\rb\\n", "", "carriage returns inside it"},
    {"a,b\\n", "-k 1", "pass --csv"},
    {"\"a,b\",c\\n", "-d , -k 2", "quoted field; pass --csv"},
    {"a\\tb\\tc\\n1\\t\"x\\ny\"\\t3\\n", "-k a", "line 2 has a quoted field"},
    {"Report\\nid,n\\n", "--csv -k id", "pass --skip 1 if line 1 is a title"},
    {"Report\\nid,n\\n", "--csv --header -k 1",
     "2 fields, but the header has 1; quote any delimiter in a field; pass --skip 1"},
    {"id, ID\\n", "--csv -k Id", "columns 1 and 2 are both named 'Id'"},
    {"1\\n4294967296\\n", "--key-type int32", "line 2: '4294967296' is not an int32"},
    {"18446744073709551616\\n", "--key-type int64", "is not an int64"},
    {"1.0\\n", "--key-type int64", "is not an int64"},
    {"", "-w", "-w needs -k"},
    {"Report,,\\nid,n,x\\n", "--csv --header -k 2", "only for its first column; pass --skip 1"},
    {"", "-k 0", "fields count from 1"},
    {"", "-k 3-2", "'3-2' is not a list"},
    {"", "-k 1,", "'1,' is not a list"},
    {"", "-k -", "'-' is not a list"},
    {"", "-k 1-2-3", "'1-2-3' is not a list"},
    {"", "-k 1 -k 2", "given twice"},
    {"", "-d ,", "-d needs -k"},
    {"", "-d ab -k 1", "'ab' is not one byte"},
    {"", "--json-key a -k 1", "cannot be used with"},
#if defined(WITH_SIMDJSON) && defined(WITH_UTF8PROC)
    {"{\"a\":1}\\n{\"a\":1,}\\n", "--json-key a", "in: line 2: bad JSON"},
    {"{\"a\":\\n1}\\n", "--json-key a", "line 1: bad JSON: it stops inside a value"},
    {"{\"a\":1}{\"a\":2}\\n", "--json-key a", "not one value"},
    {"{\"a\":1} \"x\\n", "--json-key a", "bad JSON"},
    {"{\"b\":{\"a\":1}}\\n", "--json-key a", "line 1 has no member 'a'"},
    {"[{\"a\":1}]\\n", "--json-key a", "jq -c '.[]'"},
    {"{\"a\":{\"k\":1},\"a\":{\"z\":2}}\\n", "--json-key a.k", "has no member 'a.k'"},
    {"{\"a\":[1]}\\n", "--json-key a", "an object or an array"},
    {"{\"a\":\"\\\\ud800x\"}\\n", "--json-key a", "half of a surrogate pair"},
#endif
#ifndef WITH_UTF8PROC
    {"", "-i", "--without-utf8proc"},
#endif
#ifndef WITH_SIMDJSON
    {"", "--json-key a", "--without-simdjson"},
#endif
};

TEST_LOOP(what_could_be_misread_is_refused_with_its_place_and_cause, LENGTH(refusals))
{
    set_case(refusals[_i].input, refusals[_i].options);
    assert_dies("printf \"$input\" >in; eval scalebloom dedup \"$options\" in", refusals[_i].words);
}

TEST(each_files_own_header_decides_its_column_and_only_the_first_is_printed)
{
    enter_scratch();
    assert_prints("printf 'id,n\\n1,a\\n' >a; printf 'n,id\\nb,1\\nc,2\\n' >b; : >empty\n"
                  "printf '\"ID\",n\\r\\n3,d' >same; scalebloom dedup --csv -k id empty a same",
                  "id,n\n1,a\n3,d\n");
    assert_prints("scalebloom create --csv -k id,n f same b; printf 'id,n\\n2,c\\n' >c\n"
                  "scalebloom check --csv -k id,n f a c",
                  "id,n\n2,c\n");
}

TEST(a_filter_made_from_a_column_is_that_of_the_plain_list)
{
    enter_scratch();
    assert_prints(
        "seq 5000 | scalebloom create plain\n"
        "{ echo n,id; seq -f 'x,\"%g\"' 5000; } | scalebloom create --csv -k id - | cmp - plain\n"
        "scalebloom create added; seq -f '%g:9' 5000 | scalebloom add -d : -k 1 added\n"
        "scalebloom convert --to native added - | cmp - plain\n"
        "seq 9 | scalebloom create --removable r; printf 'x\\t3\\n' | scalebloom remove -k 2 r\n"
        "seq 9 | scalebloom check -v r",
        "3\n");
}

TEST(a_quoted_field_may_span_many_reads_up_to_the_limit)
{
    enter_scratch();
    assert_prints("row() { echo -n '\"'; seq 900000; echo \"\\\",$1\"; }\n"
                  "{ row a; row b; echo c,d; } | scalebloom dedup --csv -k 1 | grep ,",
                  "\",a\nc,d\n");
    assert_dies("{ echo 'a,\"'; yes $(seq 99) 2>/dev/null; } | scalebloom dedup --csv",
                "line 1: its quote is not closed within the limit of 64 MiB");
    assert_dies("{ echo -n a; head -c 2M /dev/zero | tr '\\0' ,; } | scalebloom dedup --csv",
                "limit of 1000000 fields");
}

#if defined(WITH_SIMDJSON) && defined(WITH_UTF8PROC)
TEST(a_filter_remembers_its_folding_and_opens_by_its_hashs_name)
{
    enter_scratch();
    assert_prints(
        "printf 'ABCDEF\\n \\n' | scalebloom create -i --trim f; echo ' 0A' | scalebloom add f\n"
        "printf 'abcdef \\n0a\\nabc\\n\\t\\n' | scalebloom check f",
        "abcdef \n0a\n");
    assert_prints("echo A | scalebloom dedup -i -f d; printf 'a\\n a\\n' | scalebloom dedup -f d",
                  "A\n a\n");
    assert_dies("scalebloom check --trim d", "d: it was not made to trim keys");
    assert_dies("scalebloom create plain; scalebloom add -i plain", "not made to ignore case");
    assert_dies("scalebloom union -o u plain f", "hashes differ");
    scalebloom *filter = NULL;
    const scalebloom_hasher folded = {.size = sizeof folded, .name = "xxh3-128 ignore-case trim"};
    assert_ok(scalebloom_load(&filter, "f", 0, OPTIONS(.hasher = &folded), &error));
    ck_assert(scalebloom_has(filter, "abcdef", 6));
    scalebloom_free(filter);
}

#ifdef HAVE_PYTHON
TEST_LOOP(it_selects_what_pythons_csv_and_json_modules_do, 4)
{
    enter_scratch();
    setenv("run", (const char *[]){"csv 1", "csv 2", "csv 5", "json 1"}[_i], 1);
    assert_prints("python3 $SOURCE_DIR/tests/oracle.py $run >ways; n=0\n"
                  "while read -r options; do for run in 'scalebloom dedup' 'scalebloom-tiny dedup "
                  "--threads 16'\n"
                  "do $run $options input 2>/dev/null | cmp - expected.$n; done; ((++n)); "
                  "done <ways; [ $n -ge 3 ]",
                  "");
}

TEST(no_key_depends_on_the_order_of_the_rows_the_threads_or_the_chunks)
{
    enter_scratch();
    assert_prints("python3 $SOURCE_DIR/tests/oracle.py shuffles 1", "");
}

TEST(it_refuses_a_file_or_keeps_every_row_that_python_keeps)
{
    enter_scratch();
    assert_prints("python3 $SOURCE_DIR/tests/oracle.py dialects 1", "");
}
#endif
#endif
