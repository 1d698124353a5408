// A load as spreadsheets save it.
#include "catch.h"
#include "lab/program.h"

namespace {

Finished simulate(const std::string& csv) {
  const Scratch folder;
  folder.write("load.csv", csv);
  return launch("simulate load.csv --heuristics static --json", folder);
}

}  // namespace

TEST_CASE("a load from any spreadsheet gives what the clean file gives") {
  static const std::string kClean =
      simulate("time (s),rate (MiB/s)\n0,200\n0.125,1500.5\n2.5,3000\n").out;
  const std::string csv = GENERATE(
      "time (s);rate (MiB/s)\n0;200\n0,125;1500,5\n2,5;3000\n",
      "sep=;\r\ntime (s);rate (MiB/s)\r\n0,000;200,00\r\n0,125;1.500,50\r\n2,500;3.000\r\n",
      "time (s)\trate (MiB/s)\n0\t200\n0,125\t1\u00A0500,5\n2,5\t3 000\n",
      "time (s),rate (MiB/s)\n0,200\n\"0,125\",\"1500,5\"\n\"2,5\",3000\n",
      "time (s),rate (MiB/s)\n0,200\n0.125,\"1,500.5\"\n2.500,\"3,000\"\n",
      "time (s),rate (MiB/s)\r0,200\r0.125,1500.5\r2.5,3000\r",
      "Rush hour\n\ntime (s),rate (MiB/s)\n0,200\n0.125,1500.5\n2.5,3000\n",
      "Allocation rate, over time;\n2026-01-05;12:00\ntime (s);rate "
      "(MiB/s)\n0;200\n0,125;1500,5\n2,5;3000\n",
      "Allocation rate, over time\ntime (s),rate (MiB/s)\n0,200\n0.125,1500.5\n2.5,3000\n",
      "Rush hour;\n0;200M\n125ms;1500,5M\n2,5;3000M\n");
  const Finished run = simulate(csv);
  CAPTURE(csv, run.err);
  CHECK(run.status == 0);
  CHECK(run.out == kClean);
}

TEST_CASE("a number that could be read in two ways is refused with both") {
  const Finished run = simulate("time;rate (MiB/s)\n0;200\n2;3,000\n");
  CHECK(run.status == 2);
  CHECK_THAT(run.err, ContainsSubstring("line 3: '3,000' could be 3000 or 3.000"));
}
