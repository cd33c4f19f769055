// Closures, regular expressions, sorting, exceptions, JSON and calls of Java.
var seed = 1;
function next(limit) {
    seed = (seed * 16807) % 2147483647;
    return seed % limit;
}
var text = "";
for (var i = 0; i < 20000; i++) {
    text += "etaoin ".charAt(next(7));
}
var counts = new java.util.TreeMap();
text.match(/\b[aeiou]\w{1,2}\b/g).forEach(function (word) {
    counts.put(word, Number(counts.getOrDefault(word, 0)) + 1);
});
var rows = counts.keySet().toArray().map(function (word) {
    return { word: String(word), count: Number(counts.get(word)) };
});
rows.sort(function (x, y) {
    return y.count - x.count || (x.word < y.word ? -1 : 1);
});
print(JSON.stringify(rows.slice(0, 8)));
try {
    java.lang.Integer.parseInt("twelve");
} catch (error) {
    print(error.javaException);
}
