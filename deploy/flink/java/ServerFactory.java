package org.apache.beam.sdk.fn.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.beam.model.pipeline.v1.Endpoints.ApiServiceDescriptor;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.BindableService;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.Server;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.ServerInterceptors;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;

/**
 * Beam's servers take code from anyone, listen on every interface, and have no option for that.
 * This class comes first on the class path, in place of the one that opens their ports. It has only
 * what a job server and external workers use.
 */
public class ServerFactory {
  private Supplier<Integer> ports = () -> 0;

  public static ServerFactory createDefault() {
    return new ServerFactory();
  }

  public static ServerFactory createWithPortSupplier(Supplier<Integer> ports) {
    var factory = new ServerFactory();
    factory.ports = ports;
    return factory;
  }

  public Server allocateAddressAndCreate(
      List<BindableService> services, ApiServiceDescriptor.Builder address) throws IOException {
    Server server = listen(services, ports.get());
    address.setUrl("127.0.0.1:" + server.getPort());
    return server;
  }

  public Server create(List<BindableService> services, ApiServiceDescriptor address)
      throws IOException {
    return listen(services, URI.create("grpc://" + address.getUrl()).getPort());
  }

  private static Server listen(List<BindableService> services, int port) throws IOException {
    var server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .permitKeepAliveTime(1, TimeUnit.SECONDS);
    for (var service : services) {
      server.addService(
          ServerInterceptors.intercept(service, GrpcContextHeaderAccessorProvider.interceptor()));
    }
    return server.build().start();
  }
}
