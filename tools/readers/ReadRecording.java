// Prints each event of a recording as the JDK's RecordingFile reads it, in tab-separated columns:
// event, thread, class or name, amount, top frame.
import java.nio.file.Path;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

class ReadRecording {
  public static void main(String[] arguments) throws Exception {
    for (RecordedEvent event : RecordingFile.readAllEvents(Path.of(arguments[0]))) {
      String thread = event.getThread() == null ? "" : event.getThread().getJavaName();
      String name = event.hasField("name") ? event.getString("name") : "";
      if (event.hasField("objectClass")) name = event.getString("objectClass.name");
      long amount = event.getDuration().toNanos();
      for (String field : new String[] {"allocationSize", "tlabSize", "weight", "heapUsed"}) {
        if (event.hasField(field)) amount = event.getLong(field);
      }
      String site = "";
      if (event.getStackTrace() != null) {
        var frame = event.getStackTrace().getFrames().get(0);
        site = frame.getMethod().getName() + ":" + frame.getLineNumber();
      }
      System.out.println(
          String.join("\t", event.getEventType().getName(), thread, name, "" + amount, site));
    }
  }
}
