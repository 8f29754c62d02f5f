import java.util.List;
import org.apache.beam.model.pipeline.v1.RunnerApi.Pipeline;
import org.apache.beam.runners.flink.FlinkJobInvoker;
import org.apache.beam.runners.flink.FlinkJobServerDriver;
import org.apache.beam.runners.flink.FlinkPipelineOptions;
import org.apache.beam.runners.flink.FlinkPipelineRunner;
import org.apache.beam.runners.jobsubmission.JobInvocation;
import org.apache.beam.runners.jobsubmission.PortablePipelineRunner;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.util.concurrent.ListeningExecutorService;

/** Beam's job server, less its upload of 170 MB of jars with each job: this cluster has them. */
public class JobServer extends FlinkJobInvoker {
  JobServer(FlinkJobServerDriver.FlinkServerConfiguration configuration) {
    super(configuration);
  }

  public static void main(String[] arguments) {
    FileSystems.setDefaultPipelineOptions(PipelineOptionsFactory.create());
    var configuration = FlinkJobServerDriver.parseArgs(arguments);
    FlinkJobServerDriver.fromConfig(configuration, () -> new JobServer(configuration)).run();
  }

  @Override
  protected JobInvocation createJobInvocation(
      String id,
      String token,
      ListeningExecutorService threads,
      Pipeline pipeline,
      FlinkPipelineOptions options,
      PortablePipelineRunner uploading) {
    var runner = new FlinkPipelineRunner(options, null, List.of());
    return super.createJobInvocation(id, token, threads, pipeline, options, runner);
  }
}
