// A table for each function: a row for each line of source, and a lane for each variable and each error.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "base/embed.h"
#include "base/text.h"
#include "core/access.h"
#include "tools/doc/html.h"
#include "tools/explain/explain.h"
#include "tools/explain/lives.h"
#include "tools/facts.h"

TENURE_EMBED(tenure_explain_style, TENURE_SOURCE_DIR "/src/tools/explain/page.css");

namespace tenure::tools {
namespace {

using Kind = Moment::Kind;

/// A function with more variables than this shows the first, so that a page stays linear in the source.
constexpr size_t kMostLanes = 40;

struct Sign {
  std::string_view style;
  std::string_view glyph;
  std::string_view meaning;
};

/// By Moment::Kind. Of several moments on one line, the last kind is drawn.
constexpr Sign kSigns[] = {
    {"used", "•", "used"},   {"assigned", "●", "given a value"},       {"viewed", "&amp;", "viewed"},
    {"moved", "→", "moved"}, {"maybe", "✕", "destroyed unless moved"}, {"destroyed", "✕", "destroyed"}};
constexpr Sign kConflict{"conflict", "!", "part of an error"};

struct Stop {
  const Sign* sign = kSigns;
  std::vector<std::string> notes;
};

struct Lane {
  std::string title;
  /// "owner", "view", "lent" or "error".
  std::string_view style;
  std::map<uint32_t, Stop> stops;
};

std::string prose(std::string_view text) {
  std::string html;
  bool is_code = false;
  for (const llvm::StringRef part : llvm::split(text, '`')) {
    html += is_code ? concat("<code>", doc::escaped(part), "</code>") : doc::escaped(part);
    is_code = !is_code;
  }
  return html;
}

std::string sign_html(const Sign& sign, std::string_view tip) {
  return concat("<b class=", sign.style, " title=\"", doc::escaped(tip), "\">", sign.glyph, "</b>");
}

/// The numbers of the errors, by where each of their labels starts.
using ErrorPlaces = std::multimap<uint32_t, size_t>;

class Chart {
 public:
  Chart(const driver::Compilation& compilation, const ownership::History& history, core::FunctionId id,
        const ErrorPlaces& places)
      : compilation_(compilation),
        sources_(compilation.sources()),
        history_(history),
        function_(history.function()),
        id_(id),
        file_(sources_.file_at(function_.span.begin)),
        extent_(function_.span) {
    for (const core::Block& block : function_.body->blocks) include(block.exit.span);
    add_variables();
    add_errors(places);
  }

  [[nodiscard]] std::string html() const {
    std::string out = concat("<section><h2>", doc::escaped(function_.name.text()), " <small>",
                             doc::escaped(file_.path), "</small></h2><ul>");
    for (const std::string& phrase :
         describe_summary(compilation_.program(), *compilation_.summaries(), id_)) {
      out += concat("<li>", prose(phrase));
    }
    for (const Diagnostic* error : errors_) {
      out += concat("<li class=refusal>", prose(error->message), " [", error->code, "]<br><i>",
                    prose(error->cure), "</i>");
    }
    out += "</ul><table><tr><td colspan=2>";
    for (const Lane& lane : lanes_)
      out += concat("<th class=", lane.style, "><span>", doc::escaped(lane.title), "</span>");
    for (uint32_t offset = extent_.begin; offset < extent_.end;) {
      const Span line = sources_.line_around(offset);
      out += row(line);
      offset =
          file_.start +
          static_cast<uint32_t>(std::min(file_.text.find('\n', line.end - file_.start), file_.text.size())) +
          1;
    }
    return out + "</table></section>\n";
  }

 private:
  [[nodiscard]] bool is_here(Span span) const {
    return span.is_known() && &sources_.file_at(span.begin) == &file_;
  }
  [[nodiscard]] bool is_within(Span span) const {
    return extent_.begin <= span.begin && span.end <= extent_.end;
  }
  [[nodiscard]] uint32_t line_of(uint32_t offset) const { return sources_.position(offset).line; }
  void include(Span span) {
    if (is_here(span)) extent_.end = std::max(extent_.end, span.end);
  }

  void add_variables() {
    std::vector<Moment> moments = moments_of(compilation_.program(), function_);
    llvm::append_range(moments, views_made(history_));
    std::map<core::LocalId, Lane> by_variable;
    for (const Moment& moment : moments) {
      if (!is_here(moment.span) || moment.span.begin < extent_.begin) continue;
      include(moment.span);
      const bool is_at_end = moment.kind >= Kind::MaybeDestroyed;
      Stop& stop =
          by_variable[moment.variable].stops[line_of(is_at_end ? moment.span.end - 1 : moment.span.begin)];
      stop.sign = std::max(stop.sign, &kSigns[index_of(moment.kind)]);
      if (!llvm::is_contained(stop.notes, describe(moment))) stop.notes.push_back(describe(moment));
    }
    for (auto& [variable, lane] : by_variable) {
      if (lanes_.size() < kMostLanes && name_lane(variable, lane)) lanes_.push_back(std::move(lane));
    }
  }

  /// Gives false for a variable with nothing to tell: a plain value that nothing views.
  bool name_lane(core::LocalId variable, Lane& lane) const {
    const core::Local& local = function_.body->locals[variable];
    if (local.name.empty()) return false;
    const core::TypeId type = function_.types[local.type];
    const std::vector<std::string> targets = viewed_by(history_, variable);
    const bool is_lent = core::mode_of(function_, variable) != Mode::Sink;
    const bool is_view =
        !history_.frame().slots_of(type).empty() && !compilation_.program().types[type].needs_drop;
    lane.title = concat(local.name, targets.empty() ? "" : " → ", llvm::join(targets, ", "));
    lane.style = is_lent ? "lent" : is_view ? "view" : "owner";
    if (is_here(local.span))
      lane.stops.try_emplace(line_of(local.span.begin),
                             Stop{&kSigns[index_of(Kind::Assigned)], {"declared"}});
    return is_lent || is_view || llvm::any_of(lane.stops, [](const auto& stop) {
             return stop.second.sign >= &kSigns[index_of(Kind::Viewed)];
           });
  }

  void add_errors(const ErrorPlaces& places) {
    std::set<size_t> numbers;
    for (auto it = places.lower_bound(extent_.begin); it != places.end() && it->first <= extent_.end; ++it)
      numbers.insert(it->second);
    for (const size_t number : numbers) {
      const Diagnostic& error = compilation_.diagnostics().all()[number];
      const bool is_ours = is_within(error.labels.front().span);
      Lane lane{concat(error.code), "error"};
      for (const Label& label : error.labels) {
        if (!is_within(label.span)) continue;
        const uint32_t line = line_of(label.span.begin);
        lane.stops.try_emplace(line, Stop{&kConflict}).first->second.notes.push_back(label.text);
        remarks_[line].push_back(label.text);
      }
      if (is_ours) errors_.push_back(&error);
      if (!lane.stops.empty() && lanes_.size() < 2 * kMostLanes) lanes_.push_back(std::move(lane));
    }
  }

  [[nodiscard]] std::string row(Span text) const {
    const uint32_t line = line_of(text.begin);
    const auto remarks = remarks_.find(line);
    std::string out = concat("\n<tr", remarks == remarks_.end() ? "" : " class=blamed", "><td class=number>",
                             line, "<td class=source>", doc::escaped(sources_.text(text)));
    for (const Lane& lane : lanes_) {
      const uint32_t first = lane.stops.begin()->first;
      const uint32_t last = lane.stops.rbegin()->first;
      out += concat("<td class=\"lane ", lane.style, first < line && line <= last ? " up" : "",
                    first <= line && line < last ? " down" : "", "\">");
      if (const auto stop = lane.stops.find(line); stop != lane.stops.end())
        out += sign_html(*stop->second.sign, llvm::join(stop->second.notes, "\n"));
    }
    return out + concat("<td class=remark>",
                        remarks == remarks_.end() ? "" : prose(llvm::join(remarks->second, "; ")));
  }

  const driver::Compilation& compilation_;
  const Sources& sources_;
  const ownership::History& history_;
  const core::Function& function_;
  core::FunctionId id_;
  const SourceFile& file_;
  Span extent_;
  std::vector<Lane> lanes_;
  std::vector<const Diagnostic*> errors_;
  /// The errors' labels, by line.
  std::map<uint32_t, std::vector<std::string>> remarks_;
};

std::string legend() {
  std::string out =
      "<p class=legend><span class=owner>an owner</span> <span class=view>a view</span> <span class=lent>the "
      "caller's</span>";
  for (const Sign& sign : kSigns) out += concat(' ', sign_html(sign, ""), sign.meaning);
  return out + concat(' ', sign_html(kConflict, ""), kConflict.meaning, "</p>\n");
}

}  // namespace

std::string explain_as_page(const driver::Compilation& compilation, List<core::FunctionId> functions) {
  std::string page =
      concat("<!doctype html>\n<html lang=en><meta charset=utf-8><title>Ownership</title>\n<style>\n",
             TENURE_EMBEDDED(tenure_explain_style), "</style>\n", legend());
  // A history interns more paths.
  ownership::Summaries summaries = *compilation.summaries();
  ErrorPlaces places;
  for (const auto [number, diagnostic] : llvm::enumerate(compilation.diagnostics().all())) {
    if (diagnostic.severity != Severity::Error) continue;
    for (const Label& label : diagnostic.labels) places.emplace(label.span.begin, number);
  }
  for (const core::FunctionId id : functions) {
    page += Chart(compilation, ownership::History(compilation.program(), summaries, id), id, places).html();
  }
  return page;
}

}  // namespace tenure::tools
