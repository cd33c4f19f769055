// Stresses splitting, searching, replacing and concatenating strings: Markdown turned into HTML with an index.
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

public final class MarkdownPages implements Harness.Benchmark {
    private static final int PAGES = 400;
    private static final String[] WORDS = ("the a garden soil water seed spring Tomato basil shade roots & <5cm "
            + "compost prune harvest frost Mulch trellis of in with before after every").split(" ");

    private final List<String> sources = new ArrayList<>();

    private MarkdownPages() {
        Harness.Rng rng = new Harness.Rng(104);
        String[] openings = {"# ", "## ", "- ", "- ", "> ", "", "", "", "  "};
        for (int page = 0; page < 20; page++) {
            StringBuilder text = new StringBuilder();
            for (int line = 0; line < 120; line++) {
                text.append(openings[rng.nextInt(openings.length)]);
                for (int i = 2 + rng.nextInt(12); i > 0; i--) {
                    String word = WORDS[rng.nextInt(WORDS.length)];
                    int style = rng.nextInt(20);
                    text.append(style == 0 ? "*" + word + "*" : style == 1 ? "`" + word + "`"
                            : style == 2 ? "[" + word + "](page" + rng.nextInt(20) + ".md)" : word).append(' ');
                }
                text.append('\n');
            }
            sources.add(text.toString());
        }
    }

    public static void main(String[] args) {
        Harness.run(args, new MarkdownPages());
    }

    @Override
    public long round(int scale) {
        long checksum = 0;
        for (int i = Harness.scaled(PAGES, scale); i > 0; i--) {
            checksum = Harness.mix(checksum, render(sources.get(i % sources.size())).hashCode());
        }
        return checksum;
    }

    private static String render(String source) {
        StringBuilder body = new StringBuilder();
        List<String> index = new ArrayList<>();
        for (String raw : source.split("\n")) {
            String line = raw.trim();
            if (line.startsWith("#")) {
                int level = line.indexOf(' ');
                String title = line.substring(level + 1);
                String anchor = escape(title.toLowerCase(Locale.ROOT).replace(' ', '-'));
                index.add("<a href=\"#" + anchor + "\">" + (index.size() + 1) + "</a>");
                body.append("<h" + level + " id=\"" + anchor + "\">" + inline(title) + "</h" + level + ">\n");
            } else if (line.startsWith("- ")) {
                body.append("<li>").append(inline(line.substring(2))).append("</li>\n");
            } else if (line.startsWith("> ")) {
                body.append("<blockquote>").append(inline(line.substring(2))).append("</blockquote>\n");
            } else {
                body.append("<p>").append(inline(line)).append("</p>\n");
            }
        }
        return "<nav>" + String.join(" ", index) + "</nav>\n" + body;
    }

    private static String escape(String text) { return text.replace("&", "&amp;").replace("<", "&lt;"); }

    private static String inline(String source) {
        String text = escape(source);
        StringBuilder html = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '*' || c == '`') {
                String tag = c == '*' ? "em" : "code";
                int end = text.indexOf(c, i + 1);
                html.append('<').append(tag).append('>').append(text, i + 1, end).append("</" + tag + ">");
                i = end;
            } else if (c == '[') {
                int middle = text.indexOf("](", i), end = text.indexOf(')', middle);
                String target = text.substring(middle + 2, end).replace(".md", ".html");
                html.append("<a href=\"" + target + "\">" + text.substring(i + 1, middle) + "</a>");
                i = end;
            } else {
                html.append(c);
            }
        }
        return html.toString();
    }
}
